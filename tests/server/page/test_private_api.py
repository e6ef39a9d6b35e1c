"""The page's API gives a caller only what is theirs, and other sites nothing."""

import base64

from tests.support.cli.guarded_agent import ADMIN, ALICE, BOB, LEAD, writing
from tests.support.server.agent_servers import AgentClient

DRAWING = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"


def api(server, token):
    return AgentClient(f"{server.url}ui/api/", token).http


async def test_a_run_and_its_files_are_only_for_who_may_see_them(agent):
    file = {"name": "a.svg", "type": "image/svg+xml", "data": base64.b64encode(DRAWING).decode()}
    sent = {"id": "1", "conversation": "c", "text": writing("a.txt"), "files": [file]}
    async with agent(approvers=["lead"]) as server:
        alice, bob, lead, admin = (api(server, token) for token in (ALICE, BOB, LEAD, ADMIN))
        view = (await alice.post("messages", json=sent)).json()
        run = f"runs/{view['id']}"
        stored = f"{run}/files/{view['entries'][0]['files'][0]['id']}"
        await alice.get(f"{run}/stream")

        response = await alice.get(stored)
        assert response.content == DRAWING
        assert response.headers["Content-Type"] == "application/octet-stream"
        assert response.headers["Content-Disposition"] == "attachment"
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        for path in (run, f"{run}/stream", stored):
            assert (await bob.get(path)).status_code == 404
            assert (await api(server, "wrong").get(path)).status_code == 401
        assert (await lead.get(stored)).status_code == 404
        assert (await admin.get("conversation?conversation=c")).json()["runs"] == []
        assert (await admin.post(f"{run}/retry")).status_code == 404

        [call] = (await lead.get(run)).json()["runs"][0]["entries"]
        refusal = await alice.post(f"{run}/decision", json={"id": call["id"], "approved": True})
        assert refusal.json() == {"problem": "Only lead or an admin may answer this."}
        waiting = [(await each.get("overview")).json()["approvals"] for each in (alice, bob, admin)]
        assert list(map(len, waiting)) == [0, 0, 1]
        assert server.written == []


async def test_nothing_changes_by_get_for_another_origin_or_on_bad_input(agent):
    async with agent(steps="names") as server:
        alice, run = api(server, ALICE), f"runs/{await server.send(writing('a.txt'))}"
        before = (await alice.get(run)).json()
        for path in ("messages", f"{run}/decision", f"{run}/cancel", f"{run}/retry"):
            assert (await alice.get(path)).status_code == 405
            for body in ({"json": {}}, {"content": "{}"}):
                response = await alice.post(path, headers={"Origin": "http://other.test"}, **body)
                assert response.status_code == 403
            assert "access-control-allow-origin" not in (await alice.options(path)).headers
        for body in ("[", '{"id": "1", "text": " "}', '{"id": "\\u0000", "text": "a"}'):
            assert (await alice.post("messages", content=body)).status_code == 400
        for path in ("overview?time=1e99", "conversation?conversation=%00", "runs/%00"):
            assert (await alice.get(path)).status_code == 400
        assert (await alice.get(run)).json() == before
        assert (await api(server, BOB).get("overview")).json()["approvals"] == []

        policy = (await alice.get(f"{server.url}ui/")).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "trusted-types 'none'" in policy
        assert "unsafe" not in policy


async def test_many_small_values_are_refused_before_they_fill_the_memory(agent):
    async with agent() as server:
        for fields, status in (
            ({"files": [1] * 10_000}, 413),
            ({"unknown": [""] * 10_000}, 413),
            ({"text": '\\",[{' * 10_000}, 200),
        ):
            sent = {"id": "1", "text": "a", **fields}
            assert (await server.http.post("ui/api/messages", json=sent)).status_code == status


async def test_an_answer_that_is_sent_again_has_no_second_effect(agent):
    async with agent(steps="names") as server:
        run = await server.send('/call ask_user {"question": "Ready?"}\n' + writing("a.txt"))
        alice = api(server, ALICE)

        async def waiting():
            await alice.get(f"runs/{run}/stream")
            return (await alice.get(f"runs/{run}")).json()["runs"][0]["entries"][-1]

        answer = {"id": "1", "run": run, "question": (await waiting())["id"], "text": "yes"}
        for _ in range(2):
            assert (await alice.post("messages", json=answer)).status_code == 200
            call = await waiting()
            assert (call["kind"], call["isOpen"]) == ("approval", True)
        assert (await alice.post("messages", json=answer | {"id": "2"})).status_code == 409
        assert (await alice.post("messages", json=answer | {"question": ""})).status_code == 400
        assert await waiting() == call
        decision = {"id": call["id"], "approved": True}
        for _ in range(2):
            assert (await alice.post(f"runs/{run}/decision", json=decision)).status_code == 200
        assert (await waiting())["blocks"][0][2] == "yes"
        assert server.written == ["a.txt"]
