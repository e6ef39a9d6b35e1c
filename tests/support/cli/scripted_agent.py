"""An A2A endpoint that replays given events, for replies that a real server never sends."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def status(state, text=None, **metadata):
    message = {"message": {"parts": [{"text": text}]}} if text else {}
    update = {"taskId": "t1", "contextId": "c1", "metadata": metadata}
    return {"statusUpdate": update | {"status": {"state": f"TASK_STATE_{state}", **message}}}


def task(state, *parts, id="t1", **metadata):
    status = {"state": f"TASK_STATE_{state}", "message": {"parts": list(parts)}}
    return {"id": id, "contextId": "c1", "status": status, "metadata": metadata}


def waiting_task(tool="refund", arguments=(), id="a1", **metadata):
    approval = {"id": id, "tool": tool, "arguments": arguments or {}}
    return task(
        "INPUT_REQUIRED", {"text": "Yes or no?"}, {"data": {"approval": approval}}, **metadata
    )


def result(value):
    return 200, {}, json.dumps({"result": value})


def artifact(text, append=False, id="a1"):
    content = {"artifactId": id, "parts": [{"text": text}]}
    return {"artifactUpdate": {"artifact": content, "append": append}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"headers": dict(self.headers), **body})
        reply = self.server.replies.pop(0)
        if isinstance(reply, list):
            events = (f": ping\r\n\r\ndata: {json.dumps({'result': e})}\r\n\r\n" for e in reply)
            reply = 200, {"Content-Type": "text/event-stream"}, "".join(events)
        code, headers, text = reply
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_agent(*replies):
    """Each reply is a list of events, or (status, headers, body)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests = list(replies), []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
