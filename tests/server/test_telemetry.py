"""Metrics and spans."""

import signal
import socket

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families
from starlette.requests import Request
from starlette.responses import Response

from agentfolder.server.web.listener import local_url, serving
from tests.support.server.agent_servers import ServerProcess, serve

TRACE = "0af7651916cd43dd8448eb211c80319c"


async def test_metrics_count_runs_tokens_and_tool_calls(environment):
    async with serve(environment(METRICS_ADDR="127.0.0.1:0")) as agent:
        task = await agent.send('/call invented {}\n/call ask_user {"question": "Sure?"}')
        await agent.send("yes", taskId=task["id"])
        await agent.send("/status 400")
        page = (await agent.http.get(f"{agent.metrics_url}metrics")).text

    samples = {
        (sample.name.removeprefix("agentfolder_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
    }
    expected = {
        ("runs_total", "completed"): 1,
        ("runs_total", "failed"): 1,
        ("runs_active",): 0,
        ("run_duration_seconds_count",): 2,
        ("model_calls_total", "scripted", "success"): 3,
        ("model_calls_total", "error", "scripted"): 1,
        ("model_call_duration_seconds_count",): 4,
        ("tokens_total", "input", "scripted"): 30,
        ("tokens_total", "output", "scripted"): 15,
        ("tool_calls_total", "ask_user", "success"): 1,
        ("tool_calls_total", "error", "unknown"): 1,
        ("tool_call_duration_seconds_count",): 2,
    }
    assert {key: samples.get(key) for key in expected} == expected


async def test_spans_join_the_callers_trace_and_hold_no_text(environment, tmp_path):
    exported = ExportTraceServiceRequest()

    async def collector(scope, receive, send):
        exported.MergeFromString(await Request(scope, receive).body())
        await Response()(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as port:
        variables = environment(OTEL_EXPORTER_OTLP_ENDPOINT=local_url(port))
        async with serving(collector, port):
            with ServerProcess(variables, tmp_path) as server:
                agent = await server.ready()
                agent.http.headers["traceparent"] = f"00-{TRACE}-b7ad6b7169203331-01"
                await agent.send("/call ui_catalog {}\nprivate words")
                server.process.send_signal(signal.SIGTERM)
                assert await server.exit_code() == 0

    scopes = [scope for each in exported.resource_spans for scope in each.scope_spans]
    *steps, run = (span for scope in scopes for span in scope.spans)
    assert (run.name, run.trace_id.hex()) == ("invoke_agent helper", TRACE)
    names = ["chat scripted", "execute_tool ui_catalog", "chat scripted"]
    assert [span.name for span in steps] == names
    assert {span.parent_span_id for span in steps} == {run.span_id}
    assert "private words" not in str(exported)
