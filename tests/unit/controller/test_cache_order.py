"""Lists, events and answers reach the cache in any order, and it never moves backwards."""

from itertools import permutations

import pytest

from agentfolder.controller.caching import new_cache
from agentfolder.controller.kinds import AGENT, SECRET, SERVICE
from agentfolder.controller.kube import cache as cache_module
from agentfolder.controller.kube.client import REQUEST_SECONDS
from agentfolder.controller.kube.resources import Key
from agentfolder.plan.names import labels_for

DESK = Key(AGENT, "team", "desk")
TOKEN = Key(SECRET, "team", "token")


def body(version, name="token", owner="desk", namespace="team", **metadata):
    identity = {"name": name, "namespace": namespace, "resourceVersion": str(version)}
    return {"metadata": identity | {"labels": labels_for(owner) if owner else {}} | metadata}


@pytest.fixture
def cache():
    return new_cache()


def test_an_echo_and_an_older_version_are_no_news(cache):
    assert cache.put(SECRET, body(10)).owners == {DESK}

    assert cache.put(SECRET, body(10)) is None
    assert cache.put(SECRET, body(9)) is None
    assert cache.entry(TOKEN).version == 10


@pytest.mark.parametrize(("last", "expected"), [(3, None), (5, 5)], ids=["deleted", "recreated"])
def test_every_order_of_arrival_ends_the_same(last, expected):
    news = [
        lambda cache: cache.put(SECRET, body(2)),
        lambda cache: cache.put(SECRET, body(last)),
        lambda cache: cache.remove(TOKEN, 4),
        lambda cache: list(cache.sweep(SECRET, None, set(), 1)),
    ]
    for order in permutations(news):
        cache = new_cache()
        for tell in order:
            tell(cache)
        assert getattr(cache.entry(TOKEN), "version", None) == expected
        assert bool(cache.owned_by(DESK)) == bool(expected)


def test_our_own_deletion_yields_to_an_object_that_a_finalizer_keeps(cache):
    cache.put(SECRET, body(5))
    assert cache.remove(TOKEN, 5).owners == {DESK}

    assert cache.put(SECRET, body(5)) is None
    assert cache.put(SECRET, body(6, deletionTimestamp="2030-01-01T00:00:00Z"))


def test_a_tombstone_outlasts_any_request_and_then_goes(cache, monkeypatch):
    def delete_another_at(seconds):
        monkeypatch.setattr(cache_module.time, "monotonic", lambda: seconds)
        cache.remove(TOKEN._replace(name=f"other-{seconds}"), 9)

    delete_another_at(0)
    cache.remove(TOKEN, 5)
    delete_another_at(REQUEST_SECONDS + 1)
    assert cache.put(SECRET, body(4)) is None

    delete_another_at(2 * REQUEST_SECONDS + 1)
    assert cache.put(SECRET, body(4))


def test_a_sweep_drops_only_what_the_list_should_have_held(cache):
    for each in (body(1, "gone"), body(2, "listed"), body(11, "newer"), body(3, namespace="far")):
        cache.put(SECRET, each)
    cache.put(SERVICE, body(4))

    swept = list(cache.sweep(SECRET, "team", {TOKEN._replace(name="listed")}, 10))

    assert [(change.key.name, change.owners) for change in swept] == [("gone", {DESK})]
    assert [key.name for key in cache.owned_by(DESK)] == ["listed", "newer", "token"]
    assert cache.entry(TOKEN._replace(namespace="far"))


@pytest.mark.parametrize("scope", [None, "team"])
def test_an_event_from_before_a_list_brings_nothing_back(cache, scope):
    list(cache.sweep(SECRET, scope, set(), 10))

    assert cache.put(SECRET, body(9)) is None
    assert cache.put(SECRET, body(11))


def test_a_change_of_owner_concerns_both(cache):
    cache.put(SECRET, body(1))

    assert cache.put(SECRET, body(2, owner="help")).owners == {DESK, DESK._replace(name="help")}
    assert cache.owned_by(DESK) == {}


def test_of_a_strangers_object_only_the_version_is_kept(cache):
    assert cache.put(SECRET, body(1, owner=None)).owners == set()
    assert cache.get(TOKEN) is None
    assert cache.entry(TOKEN).version == 1


def test_values_are_kept_for_their_own_version_only(cache):
    cache.put(SECRET, body(2))
    for other in (1, 3):
        cache.keep_values(TOKEN, body(other), {"key": b"other"})
        assert cache.values(TOKEN) is None

    cache.keep_values(TOKEN, body(2), {"key": b"value"})
    assert cache.values(TOKEN) == {"key": b"value"}
    cache.put(SECRET, body(3))
    assert cache.values(TOKEN) is None
