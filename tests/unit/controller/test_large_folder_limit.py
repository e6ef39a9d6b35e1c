"""A slot that is given up goes to the Agent that has waited longest, and is never lost."""

import pytest

from agentfolder.controller.reconcile.limiter import Limiter, LimitReachedError


@pytest.fixture
def woken():
    return []


@pytest.fixture
def limiter(woken):
    """Its one slot is taken, and two Agents wait."""
    limiter = Limiter(1, woken.append)
    limiter.enter("holder")
    for name in ("first", "second", "first"):
        with pytest.raises(LimitReachedError):
            limiter.enter(name)
    return limiter


def test_a_newcomer_does_not_overtake_the_agent_that_was_woken(limiter, woken):
    limiter.leave("holder")

    assert woken == ["first"]
    with pytest.raises(LimitReachedError):
        limiter.enter("newcomer")
    limiter.enter("first")


def test_an_agent_that_no_longer_needs_its_slot_passes_it_on(limiter, woken):
    limiter.leave("holder")
    limiter.leave("first")

    assert woken == ["first", "second"]


def test_the_end_of_a_pass_without_a_slot_frees_none(limiter, woken):
    limiter.leave("first")

    assert woken == []
