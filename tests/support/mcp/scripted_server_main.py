"""The program of scripted_server.py: an MCP server that gives any answer, valid or not.

It uses no SDK. As a program it speaks stdio, and its one argument holds the settings as JSON.
"""

import json
import sys


def reply(message, *, tools=(), page_size=100, instructions=None):
    """A call gets its `result` argument back, or else a text of its name and arguments."""
    head, params = {"jsonrpc": "2.0", "id": message["id"]}, message.get("params") or {}
    match message["method"]:
        case "initialize":
            result = {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "scripted", "version": "1"},
                "instructions": instructions,
            }
        case "tools/list":
            start = int(params.get("cursor", 0))
            end = start + page_size
            result = {"tools": tools[start:end]} | ({"nextCursor": str(end)} if tools[end:] else {})
        case "tools/call":
            text = f"{params['name']} {json.dumps(params['arguments'], ensure_ascii=False)}"
            result = params["arguments"].get(
                "result", {"content": [{"type": "text", "text": text}]}
            )
        case _:
            return head | {"error": {"code": -32601, "message": "no such method"}}
    return head | {"result": result}


def serve_stdio(*, initialize_first=False, calls=1000, **settings):
    """Exits at the call after `calls`."""
    for number, message in enumerate(map(json.loads, sys.stdin)):
        calls -= message["method"] == "tools/call"
        if calls < 0 or (initialize_first and number == 0 and message["method"] != "initialize"):
            sys.exit(1)
        if "id" in message:
            print(json.dumps(reply(message, **settings)), flush=True)


if __name__ == "__main__":
    serve_stdio(**json.loads(sys.argv[1]))
