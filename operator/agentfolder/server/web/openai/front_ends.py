"""The prompts that chat front ends write themselves, known by their default wording."""

import re
from collections.abc import Sequence

from agentfolder.server.web.openai.body import ChatMessage

# Open WebUI puts this before a person's own message if the chat has documents.
_DOCUMENTS = re.compile(r"### Task:\s+Respond to the user query")
_TASK_HEADING = "### Task:"
_CHOICE_OF_TOOLS = "Your task is to choose and return the correct tool"
_TASKS = (
    "Generate a concise title",
    "Generate a concise, 3-5 word title",
    "Generate 1-3 broad tags",
    "You are an autocompletion system",
    "Summarize the conversation history that will be compacted",
)
_OPENINGS = (
    # Open WebUI's prompts that lack its heading.
    "Your task is to reflect the speaker's likely facial expression",
    "You have been provided with a set of responses from various models",
    "You are Open WebUI's private memory reviewer",
    # LibreChat.
    "Provide a concise, 5-word-or-less title",
    "Analyze this conversation and provide:\n1. The detected language",
    "Please generate a concise, 5-word-or-less title",
)


def is_own_request(messages: Sequence[ChatMessage]) -> bool:
    """Whether a front end asks for a title, tags or the like. It quotes the chat in one prompt."""
    is_one_prompt = all(message.role != "assistant" for message in messages)
    return is_one_prompt and any(_is_own_prompt(message.text.lstrip()) for message in messages)


def _is_own_prompt(text: str) -> bool:
    if text.startswith("Available Tools: ["):
        return _CHOICE_OF_TOOLS in text
    if not text.startswith(_TASK_HEADING):
        return text.startswith(_OPENINGS)
    if _DOCUMENTS.match(text):
        return False
    return "<chat_history>" in text or text.removeprefix(_TASK_HEADING).lstrip().startswith(_TASKS)


def typed_text(text: str) -> str:
    """What the person typed, without the documents that a front end has put before it."""
    return text.rpartition("</context>")[2] if _DOCUMENTS.match(text) else text
