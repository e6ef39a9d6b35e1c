"""Run a script's `run(ctx, inputs)` in QuickJS, which has no files, network or environment."""

import json
import signal
import sys
from pathlib import Path

import quickjs

HEAP_BYTES = 64 * 1024 * 1024
STACK_BYTES = 512 * 1024


def call_tool(name: str, arguments: str) -> str:
    print(json.dumps({"tool": name, "arguments": arguments}), flush=True)
    return input()


def run(source: str, inputs: str) -> dict[str, str]:
    engine = quickjs.Context()
    engine.set_memory_limit(HEAP_BYTES)
    engine.set_max_stack_size(STACK_BYTES)
    engine.add_callable("callTool", call_tool)
    start = engine.eval(Path(__file__).with_name("script_context.js").read_text())
    engine.eval(source)
    read_outcome = start(inputs)
    while engine.execute_pending_job():
        pass
    outcome: dict[str, str] = json.loads(read_outcome())
    return outcome


def main() -> None:
    signal.alarm(int(sys.argv[1]))
    job = json.loads(input())
    try:
        outcome = run(job["source"], job["inputs"])
    except (quickjs.JSException, ValueError) as error:
        outcome = {"error": str(error).strip()}
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
