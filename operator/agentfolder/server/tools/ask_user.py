"""`ask_user` and `AskUserQuestion`: pause the run until the person answers a question."""

from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import (
    CallContext,
    Tool,
    ToolError,
    object_schema,
    string,
    tool_spec,
)
from agentfolder.typedefs import Json

_OPTION = object_schema(
    {"label": string("What the person reads.")},
    {"value": {"type": "string"}, "description": {"type": "string"}},
)
_CHOICE = object_schema(
    {
        "question": {"type": "string"},
        "options": {
            "type": "array",
            "minItems": 2,
            "maxItems": 8,
            "items": {"anyOf": [{"type": "string"}, _OPTION]},
        },
    },
    {
        "id": {"type": "string"},
        "multiple": {"type": "boolean", "description": "Several options may be picked."},
        "allowOther": {"type": "boolean", "description": "Another answer may be given."},
        "required": {"type": "boolean"},
    },
)

_QUESTION = object_schema(
    {"question": {"type": "string"}},
    {
        "header": string("A short title."),
        "options": {
            "type": "array",
            "items": object_schema(
                {"label": {"type": "string"}}, {"description": {"type": "string"}}
            ),
        },
        "multiSelect": {"type": "boolean", "description": "Several options may be picked."},
    },
)


async def _ask(arguments: Json, _: CallContext) -> ToolResult:
    question = arguments["question"].strip()
    if not question:
        raise ToolError("The question is blank.")
    choices = map(_choice_text, arguments.get("choices", ()))
    return ToolResult(text="\n\n".join([question, *choices]), question=True)


async def _ask_several(arguments: Json, _: CallContext) -> ToolResult:
    choices = (
        {"options": (), "multiple": each.get("multiSelect"), **each}
        for each in arguments["questions"]
    )
    if not (text := "\n\n".join(map(_choice_text, choices))).strip():
        raise ToolError("The question is blank.")
    return ToolResult(text=text, question=True)


def question_parts(tool: str, arguments: Json) -> Json:
    """The `preamble` and the `choices` of a valid call of either tool.

    Each choice has its `question`, whether it takes `multiple` answers, and `options` with a
    `label` and a `description`.
    """
    if tool == ASK_USER.spec.name:
        text, given = arguments["question"], arguments.get("choices", ())
    else:
        text, given = "", arguments["questions"]
    choices = [
        {
            "question": choice["question"],
            "multiple": bool(choice.get("multiple") or choice.get("multiSelect")),
            "options": [_option(option) for option in choice.get("options", ())],
        }
        for choice in given
    ]
    return {"preamble": text, "choices": choices} if choices else {}


def _option(option: str | Json) -> Json:
    given = {"label": option} if isinstance(option, str) else option
    return {"label": given["label"], "description": given.get("description", "")}


def _choice_text(choice: Json) -> str:
    heading = choice["question"] + (" (pick one or more)" if choice.get("multiple") else "")
    options = [_option_text(option) for option in choice["options"]]
    if choice.get("allowOther"):
        options.append("or give another answer")
    return "\n- ".join([heading, *options])


def _option_text(option: str | Json) -> str:
    if isinstance(option, str):
        return option
    return ": ".join(filter(None, [option["label"], option.get("description")]))


ASK_USER = Tool(
    tool_spec(
        "ask_user",
        "Ask the person a question and wait for the answer. Use it only when you cannot go on "
        "without one. When the answer is one of a few options, pass them as choices.",
        {"question": string("What you need to know.")},
        {"choices": {"type": "array", "maxItems": 8, "items": _CHOICE}},
    ),
    _ask,
)
ASK_USER_QUESTION = Tool(
    tool_spec(
        "AskUserQuestion",
        "Ask the person questions and wait for the answer, when you cannot go on without one.",
        {"questions": {"type": "array", "minItems": 1, "maxItems": 8, "items": _QUESTION}},
    ),
    _ask_several,
)
