"""A slot that is given up goes to the Agent whose turn it is, and is never lost."""

import pytest

from agentfolder.controller.kinds import AGENT
from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.limiter import Limiter, LimitReachedError

HOLDER, FIRST, SECOND, NEWCOMER = (Key(AGENT, "team", name) for name in "abcd")
NEIGHBOUR = Key(AGENT, "other", "a")


@pytest.fixture
def woken():
    return []


@pytest.fixture
def limiter(woken):
    """Its one slot is taken, and two Agents wait."""
    limiter = Limiter(1, woken.append)
    limiter.enter(HOLDER)
    for name in (FIRST, SECOND, FIRST):
        with pytest.raises(LimitReachedError):
            limiter.enter(name)
    return limiter


def test_a_newcomer_does_not_overtake_the_agent_that_was_woken(limiter, woken):
    limiter.leave(HOLDER)

    assert woken == [FIRST]
    with pytest.raises(LimitReachedError):
        limiter.enter(NEWCOMER)
    limiter.enter(FIRST)


def test_an_agent_that_no_longer_needs_its_slot_passes_it_on(limiter, woken):
    limiter.leave(HOLDER)
    limiter.leave(FIRST)

    assert woken == [FIRST, SECOND]


def test_the_end_of_a_pass_without_a_slot_frees_none(limiter, woken):
    limiter.leave(FIRST)

    assert woken == []


def test_namespaces_take_turns(limiter, woken):
    with pytest.raises(LimitReachedError):
        limiter.enter(NEIGHBOUR)

    for agent in (HOLDER, FIRST, NEIGHBOUR):
        limiter.leave(agent)

    assert woken == [FIRST, NEIGHBOUR, SECOND]


def test_a_spare_slot_is_for_a_namespace_that_holds_none(woken):
    limiter = Limiter(1, woken.append, spare=1)
    limiter.enter(HOLDER)

    with pytest.raises(LimitReachedError):
        limiter.enter(FIRST)
    limiter.enter(NEIGHBOUR)
    limiter.leave(NEIGHBOUR)

    assert woken == []


def test_a_deleted_agent_stops_waiting(limiter, woken):
    limiter.forget(FIRST)
    limiter.leave(HOLDER)

    assert woken == [SECOND]
