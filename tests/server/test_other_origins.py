"""A POST from another origin is refused unless it is JSON, which no browser sends unasked."""

import json

from tests.support.server.agent_servers import message, serve

OTHER = {"Origin": "http://elsewhere.test"}


async def test_only_json_may_come_from_another_origin(environment, model):
    params = {"message": message("Hello")}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params})
    async with serve(environment()) as agent:

        async def status(media_type, headers):
            declared = {"Content-Type": media_type} if media_type else {}
            return (await agent.http.post("", content=body, headers=declared | headers)).status_code

        forms = ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data")
        for media_type in (*forms, "text/plain; x=application/json", None):
            assert await status(media_type, OTHER) == 403, media_type
        assert await status("text/plain", {"Origin": "null"}) == 403
        assert await status("text/plain", OTHER | {"Authorization": "Bearer wrong"}) == 401
        assert not model.requests

        behind_a_proxy = OTHER | {"Sec-Fetch-Site": "same-origin"}
        for headers in ({}, {"Origin": agent.url.rstrip("/")}, behind_a_proxy):
            assert await status("text/plain", headers) == 200, headers
        assert await status("application/json; charset=utf-8", OTHER) == 200
        assert len(model.requests) == 1
