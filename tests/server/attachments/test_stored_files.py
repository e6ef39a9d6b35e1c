"""Files are stored once and apart, for any replica, until their last run expires."""

from hack.scripted_model import Call, in_turn
from tests.support.server.agent_servers import answer_of, serve, until
from tests.support.server.projects import project
from tests.support.server.sample_files import parts, png
from tests.support.server.stored_runs import sql


async def test_a_file_is_kept_apart_until_its_last_run_expires(environment, database_url, model):
    async def stored_files():
        return (await sql(database_url, "SELECT count(*) FROM agentfolder_files"))[0][0]

    async def one_is_left():
        return await stored_files() == 1

    model.script = in_turn("Seen.")
    both = {"old.txt": b"tea " * 5000, "new.png": png()}
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        first = await agent.send("", parts=parts("Look", both), contextId="c", messageId="m")
        again = await agent.send("", parts=parts("Look", both), contextId="c", messageId="m")
        other = parts("Look", {"new.png": png()})
        second = await agent.send("", parts=other, contextId="c", messageId="m")
    assert first["id"] == again["id"] != second["id"]
    assert await stored_files() == 2
    for query in ("body FROM agentfolder_events", "message FROM agentfolder_messages"):
        assert "tea tea" not in str(await sql(database_url, f"SELECT {query}"))

    await sql(
        database_url, f"UPDATE agentfolder_runs SET updated_at = 1 WHERE id = '{first['id']}'"
    )
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        await until(one_is_left)
        assert answer_of(await agent.send("And now?", contextId="c"))
    assert model.requests[-1].files == [("image/png", png())] * 2
    assert '[The file "old.txt" has expired.]' in str(model.requests[-1].messages)


async def test_another_server_replays_a_run_with_its_files(
    environment, postgresql, model, tmp_path
):
    write = Call("Write", {"file_path": "a.txt", "content": ""})
    model.script = in_turn(Call("Read", {"file_path": "shot.png"}), write, "Done.")
    settings = environment(
        project(permissions={"ask": ["Write"]}), DATABASE_URL=postgresql.new_database()
    )
    (tmp_path / "workspace").mkdir()
    (shot := tmp_path / "workspace/shot.png").write_bytes(png(2))

    async with serve(settings) as agent:
        task = await agent.send("", parts=parts("Compare", {"mine.png": png(1)}))
    shot.unlink()
    async with serve(settings) as agent:
        assert answer_of(await agent.send("no", taskId=task["id"])) == "Done."

    assert len(model.requests) == 3
    assert model.requests[-1].files == [("image/png", png(1)), ("image/png", png(2))]
