"""No value of a Secret or ConfigMap outlasts a pass, and a routine pass reads none again."""

import asyncio
import gc
import hmac
import tracemalloc
from types import FunctionType, ModuleType

import pytest

from agentfolder.controller.reconcile import reconciler
from agentfolder.controller.reconcile.limiter import LimitReachedError
from agentfolder.controller.reconcile.sources import fetcher, reader, records
from agentfolder.plan.names import FINGERPRINT
from agentfolder.plan.sources import excerpt
from agentfolder.plan.workload import FINGERPRINT_KEY
from tests.support.cluster.memory_cluster import DESK, MemoryCluster, secret_key
from tests.support.inputs.manifests import (
    BROKEN,
    MODEL,
    NEEDS_TOKEN,
    agent,
    caller,
    configmap,
    from_secret,
    instructions,
    key_ref,
    secret,
)

EVERY_USE = {
    "model": MODEL | {"apiKeySecretRef": key_ref("keys", "model")},
    "database": {"urlSecretRef": key_ref("keys", "url")},
    "a2a": {"tokensSecretRef": key_ref("keys", "tokens"), "callers": [caller("ada")]},
    "envFrom": [{"secretRef": {"name": "docs"}}, {"configMapRef": {"name": "plain"}}],
    "caBundle": {"configMapKeyRef": key_ref("plain", "REGION")},
}


def with_every_use():
    cluster = MemoryCluster(limits={"hosts": ["*.example.com"]})
    cluster.edit_folder(instructions(), **{"mcp.json": NEEDS_TOKEN})
    url = "postgresql://desk:hidden-1@db/runs"
    cluster.client.put(secret("keys", model="hidden-2", url=url, tokens="hidden-3"))
    cluster.client.put(secret("callers", ada="hidden-4"))
    cluster.client.put(secret("docs", DOCS_TOKEN="hidden-5"))
    cluster.client.put(configmap("plain", {"REGION": "hidden-6"}))
    cluster.edit_spec(**EVERY_USE)
    return cluster


def texts_held_by(cluster):
    """Every string that the reconciler can reach, with its records unpacked."""
    seen, pending = {id(cluster.client): None}, [cluster.reconciler]
    while pending:
        each = pending.pop()
        if id(each) in seen or isinstance(each, type | ModuleType | FunctionType):
            continue
        seen[id(each)] = each
        if isinstance(each, str | bytes):
            yield str(each)
        pending += [*each, *each.values()] if isinstance(each, dict) else gc.get_referents(each)
        if isinstance(each, records.Records):
            pending.append(each.get(DESK))


def secret_reads(cluster):
    return cluster.client.reads.count("get Secret")


def fingerprint(cluster):
    return cluster.template["metadata"]["annotations"][FINGERPRINT]


async def test_a_routine_pass_reads_nothing_although_no_value_is_kept():
    cluster = with_every_use()
    await cluster.reconcile()
    await cluster.settle()

    await cluster.reconcile()

    assert (cluster.errors, cluster.client.reads, cluster.client.writes) == ([], [], [])
    assert [text for text in texts_held_by(cluster) if "hidden-" in text] == []


async def test_a_first_rollout_reads_the_key_of_the_model_once():
    cluster = MemoryCluster()
    cluster.client.put(secret("keys", model="hidden"))
    cluster.edit_spec(model=EVERY_USE["model"])
    await cluster.reconcile()

    for _ in range(2):
        await cluster.reconcile()
        assert secret_reads(cluster) == 0
        cluster.finish_rollout()


async def test_an_agent_that_has_never_been_valid_reads_its_secrets_once():
    cluster = with_every_use()
    cluster.edit_folder(BROKEN)
    await cluster.reconcile()

    await cluster.reconcile()

    assert cluster.errors
    assert cluster.client.reads == []


async def test_nothing_about_its_sources_outlasts_the_agent():
    cluster = with_every_use()
    await cluster.reconcile()
    assert "REGION" in set(texts_held_by(cluster))

    cluster.delete(DESK)
    await cluster.reconcile()

    assert not {"REGION", "ada"} & set(texts_held_by(cluster))


async def test_a_new_folder_is_checked_against_values_that_have_not_changed():
    cluster = MemoryCluster()
    cluster.client.put(secret("docs", DOCS_TOKEN="two\nlines"))
    await cluster.serve(envFrom=[{"secretRef": {"name": "docs"}}])
    assert cluster.warnings("VariableInvalid") == []

    cluster.edit_folder(instructions(), **{"mcp.json": NEEDS_TOKEN})
    await cluster.reconcile()

    assert len(cluster.warnings("VariableInvalid")) == 1


@pytest.fixture
def small_bounds(monkeypatch):
    monkeypatch.setattr(excerpt, "MAX_HELD_BYTES", 250_000)
    monkeypatch.setattr(reader, "_HASHED_AT_ONCE", 250_000)


@pytest.mark.usefixtures("small_bounds")
@pytest.mark.parametrize(("key", "secrets"), [("user", 60), ("bundle", 60), ("bundle", 1)])
async def test_a_pass_holds_a_few_of_many_large_values_and_hashes_them_all(key, secrets):
    cluster, values = MemoryCluster(), {"user": "someone", "bundle": "x" * 100_000}
    await cluster.reconcile()
    names = [f"V{number:02}" for number in range(60)]
    for number in range(secrets):
        cluster.client.put(secret(f"s{number}", **values))
    cluster.edit_spec(
        env=[from_secret(name, f"s{number % secrets}", key) for number, name in enumerate(names)]
    )

    tracemalloc.start()
    try:
        await cluster.reconcile()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 2_500_000
    generated = cluster.secret()
    pieces = [generated["token"]]
    pieces += [text.encode() for name in names for text in (name, key, values[key])]
    message = b"".join(len(piece).to_bytes(8, "big") + piece for piece in pieces)
    expected = hmac.digest(generated[FINGERPRINT_KEY], message, "sha256").hex()[:32]
    assert fingerprint(cluster) == expected
    assert (await cluster.reconcile(), cluster.client.reads) == ([], [])


async def test_a_host_that_is_too_large_to_hold_is_not_taken_on_trust(monkeypatch):
    monkeypatch.setattr(excerpt, "MAX_HELD_BYTES", 10)
    cluster = MemoryCluster(limits={"hosts": ["*.example.com"]})
    cluster.client.put(secret("proxy", url="http://elsewhere.test"))
    cluster.edit_spec(env=[from_secret("HTTPS_PROXY", "proxy", "url")])

    await cluster.reconcile()

    assert [each["code"] for each in cluster.errors] == ["HostNotAllowed"]


async def test_mounted_files_leave_the_room_for_a_host(monkeypatch):
    monkeypatch.setattr(excerpt, "MAX_HELD_BYTES", 100)
    cluster = MemoryCluster(limits={"hosts": ["*.example.com"]})
    cluster.client.put(configmap("trust", {"REGION": "eu", "ca.crt": "x" * 98}))
    cluster.client.put(secret("proxy", url="http://proxy.example.com"))
    region = {"name": "REGION", "valueFrom": {"configMapKeyRef": key_ref("trust", "REGION")}}
    cluster.edit_spec(
        env=[region, from_secret("HTTPS_PROXY", "proxy", "url")],
        caBundle={"configMapKeyRef": key_ref("trust", "ca.crt")},
    )

    await cluster.reconcile()

    assert cluster.errors == []


@pytest.mark.parametrize(
    "prefixes", [[("a", ""), ("b", "")], [("b", "A_"), ("b", "B_")], [("b", "A" * 300)]]
)
async def test_too_many_keys_are_an_error(monkeypatch, prefixes):
    monkeypatch.setattr(excerpt, "MAX_KEYS", 3)
    cluster = MemoryCluster()
    for name in "ab":
        cluster.client.put(secret(name, A="1", B="2"))
    cluster.edit_spec(
        envFrom=[
            {"secretRef": {"name": name, "optional": True}, "prefix": prefix}
            for name, prefix in prefixes
        ]
    )

    await cluster.reconcile()

    (finding,) = cluster.errors
    assert (finding["code"], 'Secret "b"' in finding["message"]) == ("TooManyKeys", True)


def sharing(count):
    cluster = MemoryCluster()
    cluster.client.put(secret("shared", key="hidden"))
    names = [f"agent-{number}" for number in range(count)]
    for name in names:
        cluster.client.put(agent(name, env=[from_secret("KEY", "shared", "key")]))
    cluster.restart()
    get = cluster.client.get

    async def get_after_others_have_run(key):
        await asyncio.sleep(0)
        return await get(key)

    cluster.client.get = get_after_others_have_run
    return cluster, [DESK._replace(name=name) for name in names]


async def test_a_shared_secret_is_read_once_for_all_agents_and_then_dropped(monkeypatch):
    monkeypatch.setattr(fetcher, "_SHARED_SECONDS", 1e6)
    cluster, agents = sharing(6)

    await asyncio.gather(*(cluster.reconciler.reconcile(key, reread=False) for key in agents[:3]))
    for key in agents[3:]:
        await cluster.reconciler.reconcile(key, reread=False)
    assert secret_reads(cluster) == 1

    monkeypatch.setattr(fetcher, "_SHARED_SECONDS", 0)
    cluster.client.put(secret("shared", key="hidden too"))
    await cluster.reconcile(agents[0].name)
    assert secret_reads(cluster) == 1
    await asyncio.sleep(0.001)
    assert [text for text in texts_held_by(cluster) if "hidden" in text] == []


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_a_shared_read_hides_no_rotation_or_revocation(monkeypatch, is_deleted):
    monkeypatch.setattr(fetcher, "_SHARED_SECONDS", 1e6)
    cluster = MemoryCluster()
    spec = {"env": [from_secret("KEY", "callers", "key")], "a2a": {"callers": [caller("ada")]}}
    cluster.client.put(secret("callers", key="first", ada="token"))
    cluster.client.put(agent("other", **spec))
    await cluster.reconcile("other")
    await cluster.serve(**spec)
    before = fingerprint(cluster)
    assert "ada" in cluster.callers()

    if is_deleted:
        cluster.delete(secret_key("callers"))
    else:
        cluster.client.put(secret("callers", key="second"))
    await cluster.reconcile()

    assert "ada" not in cluster.callers()
    assert cluster.errors if is_deleted else fingerprint(cluster) != before


@pytest.mark.parametrize(
    ("module", "bound"),
    [(reader, "_MANY_KEYS"), (reader, "_LARGE_BYTES"), (reconciler, "_LARGE_SPEC_BYTES")],
)
async def test_passes_with_large_sources_or_specs_take_turns(monkeypatch, module, bound):
    monkeypatch.setattr(module, bound, 0)
    cluster, agents = sharing(2)
    apply = cluster.client.apply

    async def apply_after_others_have_run(key, body):
        await asyncio.sleep(0)
        return await apply(key, body)

    cluster.client.apply = apply_after_others_have_run
    passes = (cluster.reconciler.reconcile(key, reread=False) for key in agents)

    _, second = await asyncio.gather(*passes, return_exceptions=True)

    assert isinstance(second, LimitReachedError)
    assert agents[1] in cluster.enqueued


async def test_a_record_that_does_not_fit_costs_only_a_read(monkeypatch):
    monkeypatch.setattr(records, "_SMALL_BYTES", 0)
    monkeypatch.setattr(records, "_ALL_LARGE_BYTES", 0)
    cluster = MemoryCluster()
    cluster.client.put(secret("docs", KEY="value"))
    await cluster.serve(envFrom=[{"secretRef": {"name": "docs"}}])

    assert (await cluster.reconcile(), secret_reads(cluster)) == ([], 1)
