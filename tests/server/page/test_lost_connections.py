"""A restart, a cut network and a hung server lose nothing, and run nothing twice."""

import pytest
from playwright.async_api import expect

from hack.scripted_model import Blocked, Hang, in_turn
from tests.support.server.agent_servers import state_of, until
from tests.support.server.forked_servers import ForkedServer
from tests.support.server.gateway import gateway_to
from tests.support.server.stored_runs import sql

pytestmark = pytest.mark.asyncio(loop_scope="session")

PATIENCE_MS = 15_000
# A headless browser hides no tab by itself.
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


async def test_a_restart_keeps_the_draft_and_the_run_goes_on(environment, visit, model):
    model.script = in_turn(slow := Hang(), "At last.")
    async with (
        ForkedServer(environment(AGENT_UI="true")) as server,
        gateway_to(server.client.url) as gateway,
        visit(gateway) as tab,
    ):
        await tab.say("Think.")
        await until(slow.reached.is_set)
        await expect(tab.box).to_be_empty()
        await tab.box.fill("Meanwhile")
        server.kill()
        await tab.poll_until(tab.connection.get_by_text("cannot be reached. Reconnecting"))
        await server.start()
        gateway.upstream = server.client.url
        await tab.poll_until(tab.answers)
        await expect(tab.connection).to_be_empty()
        await expect(tab.box).to_have_value("Meanwhile")
        await tab.page.reload()
        await expect(tab.answers).to_have_text("At last.")
        await expect(tab.box).to_have_value("Meanwhile")


async def test_sending_again_after_a_cut_is_one_run_and_on_purpose_is_two(agent, visit, model):
    async def lose_reply(route):
        await route.fetch()
        await route.abort()

    model.script = in_turn("Once.", "Twice.")
    async with agent() as server, visit(server) as tab:
        await tab.page.route("**/api/conversation?*", lambda route: route.abort())
        await tab.page.route("**/api/messages", lose_reply, times=2)
        for _ in range(2):
            async with tab.page.expect_event("requestfailed", lambda r: r.method == "POST"):
                await tab.say("Count.")
            await expect(tab.problem).to_contain_text("Your message is kept: send it again.")
        await tab.page.reload()
        await expect(tab.box).to_have_value("Count.")
        await tab.page.unroute("**/api/conversation?*")
        await tab.poll_until(tab.answers)
        await expect(tab.box).to_be_empty()
        assert len(await server.tasks()) == 1

        await tab.say("Count.")
        await expect(tab.answers).to_have_text(["Once.", "Twice."])


async def test_a_message_that_never_left_is_kept_and_sent_again(agent, visit):
    async with agent() as server, visit(server) as tab:
        await tab.page.context.set_offline(True)
        await tab.say("A long letter.")
        await expect(tab.problem).to_contain_text("The agent cannot be reached.")
        address = tab.page.url
        await tab.link("New conversation").click()
        await expect(tab.problem).to_be_empty()
        await expect(tab.box).to_have_value("A long letter.")
        await tab.page.context.set_offline(False)
        await tab.button("Send").click()
        await expect(tab.answers).to_contain_text("A long letter.")
        await expect(tab.problem).to_be_empty()
        assert tab.page.url == address  # Had it arrived, it would not have run twice.


async def test_a_hidden_tab_gives_up_its_connection_and_catches_up(agent, visit, model):
    model.script = in_turn(slow := Blocked("At last."))
    async with agent() as server, visit(server) as tab:
        streams = []
        tab.page.on("request", lambda sent: sent.url.endswith("stream") and streams.append(sent))
        await tab.say("Think.")
        await until(lambda: streams)
        await tab.page.evaluate(SET_HIDDEN, True)
        await until(lambda: streams[0].failure)
        await server.start("Elsewhere.")
        await tab.poll_until(tab.link("Elsewhere."))
        assert len(streams) == 1
        await tab.page.evaluate(SET_HIDDEN, False)
        await until(lambda: len(streams) == 2)
        await expect(tab.connection).to_be_empty()
        slow.release()
        await expect(tab.answers).to_have_text("At last.")


async def test_a_hang_is_said_and_stop_cancels_once_the_server_is_back(agent, visit, model):
    model.script = in_turn(Hang())
    async with agent() as server, gateway_to(server.url) as gateway, visit(gateway) as tab:
        await tab.say("Think.")
        await expect(tab.log).to_contain_text("Working…")
        gateway.awake.clear()
        await tab.poll_until(tab.connection.get_by_text("The agent is not responding."))
        await tab.button("Stop").click()
        await expect(tab.log).to_contain_text("will be stopped as soon as the agent is back")
        assert [state_of(task) for task in await server.tasks()] == ["WORKING"]
        gateway.awake.set()
        await tab.poll_until(tab.failure.get_by_text("Stopped"))
        await expect(tab.connection).to_be_empty()
        assert [state_of(task) for task in await server.tasks()] == ["CANCELED"]


async def test_a_message_that_is_stopped_on_its_way_is_cancelled_on_arrival(agent, visit, model):
    model.script = in_turn(Hang())
    async with agent() as server, gateway_to(server.url) as gateway, visit(gateway) as tab:
        gateway.awake.clear()
        await tab.say("Think.")
        await until(lambda: any(path.endswith("messages") for path in gateway.held))
        await tab.button("Stop").click()
        await expect(tab.button("Send")).to_be_enabled()
        gateway.awake.set()
        await until(server.tasks)
        await tab.poll_until(tab.failure.get_by_text("Stopped"))


async def test_a_long_quiet_run_is_not_a_hang(agent, visit, model, monkeypatch):
    monkeypatch.setattr("agentfolder.server.web.ui.api.HEARTBEAT_SECONDS", 0.02)
    model.script = in_turn(slow := Blocked("At last."))
    async with agent() as server, visit(server) as tab:
        network, streams, reads = await tab.page.context.new_cdp_session(tab.page), [], []
        network.on(
            "Network.requestWillBeSent",
            lambda sent: sent["request"]["url"].endswith("stream") and streams.append(sent),
        )
        network.on("Network.dataReceived", lambda read: reads.append(read["requestId"]))
        await network.send("Network.enable")
        await tab.say("Think.")
        await until(lambda: streams)
        for _ in range(5):
            reads.clear()
            await until(lambda: reads.count(streams[0]["requestId"]) > 2)
            await tab.page.clock.fast_forward(PATIENCE_MS // 3)
        slow.release()
        await expect(tab.answers).to_have_text("At last.")
        assert len(streams) == 1


async def test_runs_that_the_server_has_lost_are_said_to_be_gone(agent, visit, model, tmp_path):
    model.script = in_turn(slow := Blocked("Too late."))
    async with agent() as server, visit(server) as tab:
        await tab.say("Think.")
        await expect(tab.log).to_contain_text("Working…")
        await sql(f"sqlite://{tmp_path}/runs.db", "DELETE FROM agentfolder_runs")
        await tab.poll_until(tab.problem.get_by_text("no longer has the messages"))
        await expect(tab.button("Stop")).to_be_hidden()
        slow.release()
