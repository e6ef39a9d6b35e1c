"""`Skill`, `Agent` and `TodoWrite`, with which a model organises its work."""

from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import CallContext, Tool, object_schema, string, tool_spec
from agentfolder.typedefs import Json

_MARKS = {"pending": " ", "in_progress": ">", "completed": "x"}
_TODO = object_schema(
    {"content": {"type": "string"}, "status": {"type": "string", "enum": list(_MARKS)}},
    {"activeForm": string("What it is called while in progress.")},
)


async def _write_todos(arguments: Json, _: CallContext) -> ToolResult:
    """The list needs no store: it is in the conversation, and callers see it as a step."""
    lines = (f"[{_MARKS[todo['status']]}] {todo['content']}" for todo in arguments["todos"])
    return ToolResult(text="\n".join(lines) or "The list is empty.")


SKILL = Tool(
    tool_spec(
        "Skill",
        "Get the instructions of a skill that the system prompt lists.",
        {"skill": string("The skill's name.")},
        {"args": string("Its arguments, if it takes any.")},
    ),
    lambda arguments, context: context.start_command(arguments),
    is_resumable=True,
)
AGENT = Tool(
    tool_spec(
        "Agent",
        "Give a task to a subagent that the system prompt lists, and wait for its report.",
        {"prompt": string("The whole task: the subagent sees nothing of this conversation.")},
        {
            "subagent_type": string("The subagent's name; general-purpose by default."),
            "description": string("The task in a few words."),
            "model": string("Another model than the subagent's own, such as haiku."),
        },
    ),
    lambda arguments, context: context.start_subagent(arguments),
    is_resumable=True,
    former_name="Task",
)
TODO_WRITE = Tool(
    tool_spec(
        "TodoWrite",
        "Keep a list of the steps of a long task. Each call replaces the list.",
        {"todos": {"type": "array", "items": _TODO}},
    ),
    _write_todos,
)
