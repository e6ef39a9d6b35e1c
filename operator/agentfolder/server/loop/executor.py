"""Run an A2A task as one turn of the root agent."""

from a2a.types import Role, TaskState

from agentfolder.server.a2a_messages import answer_artifact, text_of
from agentfolder.server.history import shortened
from agentfolder.server.loop.agent import RunnableAgent, Services
from agentfolder.server.loop.calls import Calls
from agentfolder.server.loop.endings import TurnFailedError, TurnRefusedError, UnansweredError
from agentfolder.server.loop.turn import Turn
from agentfolder.server.models import token_limits
from agentfolder.server.runs.run import Outcome, Run


async def execute(services: Services, agent: RunnableAgent, run: Run) -> Outcome:
    prompt, *answers = (text_of(m) for m in run.task.history if m.role == Role.ROLE_USER)
    turn = Turn(agent, Calls(run, services), run.conversation(), answers=iter(answers))
    try:
        answer = await turn.take(prompt)
    except UnansweredError as question:
        return Outcome(TaskState.TASK_STATE_INPUT_REQUIRED, str(question))
    except TurnRefusedError as refusal:
        return Outcome(TaskState.TASK_STATE_REJECTED, str(refusal))
    except TurnFailedError as failure:
        return Outcome(TaskState.TASK_STATE_FAILED, str(failure), error=failure.word)
    run.task.artifacts.append(answer_artifact(answer))
    conversation = shortened(turn.messages, _stored_tokens(services, agent))
    return Outcome(TaskState.TASK_STATE_COMPLETED, conversation=conversation)


def _stored_tokens(services: Services, agent: RunnableAgent) -> int:
    """A history that awaits compaction is kept longer, yet bounded: a hook may always refuse."""
    limits = agent.definition.limits
    if limits.max_history_tokens is None:
        return services.model.context_window(agent.model) or token_limits.LARGEST_WINDOW
    return limits.max_history_tokens * (4 if limits.long_history == "compact" else 1)
