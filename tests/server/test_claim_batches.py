"""Many queued runs start in batches, each straight after the last."""

from agentfolder.server.runs import workers
from agentfolder.server.store import leases
from hack.scripted_model import Blocked
from tests.support.server.agent_servers import serve, until

RUNS = 2 * workers.CLAIM_BATCH + 3


async def test_the_last_message_wakes_the_workers_for_all_queued_runs(
    environment, model, database_url, monkeypatch
):
    real_claim, sizes, queued = leases.claim, [], 0

    def claim_once_all_are_queued(*arguments):
        claimed = real_claim(*arguments) if queued == RUNS else []
        sizes.append(len(claimed))
        return claimed

    monkeypatch.setattr(leases, "claim", claim_once_all_are_queued)
    monkeypatch.setattr(workers, "POLL_SECONDS", 3600)
    held = Blocked("done")
    model.script = lambda _: held
    settings = environment(DATABASE_URL=database_url, WORKERS=RUNS, RUN_LEASE_SECS=3600)
    async with serve(settings) as agent:
        try:
            for queued in range(1, RUNS + 1):
                await agent.start(f"Question {queued}")
            await until(lambda: len(model.requests) == RUNS)
        finally:
            held.release()
    assert max(sizes) == workers.CLAIM_BATCH
