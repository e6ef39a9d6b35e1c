"""A place that is given up goes to the Agent that has waited longest, and is never lost."""

import pytest

from agentfolder.controller.reconcile.limiter import Limiter, LimitReachedError


@pytest.fixture
def woken():
    return []


@pytest.fixture
def room(woken):
    """Its one place is taken, and two Agents wait."""
    room = Limiter(1, woken.append)
    room.enter("holder")
    for name in ("first", "second", "first"):
        with pytest.raises(LimitReachedError):
            room.enter(name)
    return room


def test_a_newcomer_does_not_overtake_the_agent_that_was_woken(room, woken):
    room.leave("holder")

    assert woken == ["first"]
    with pytest.raises(LimitReachedError):
        room.enter("newcomer")
    room.enter("first")


def test_an_agent_that_no_longer_needs_its_place_passes_it_on(room, woken):
    room.leave("holder")
    room.leave("first")

    assert woken == ["first", "second"]


def test_the_end_of_a_pass_without_a_place_frees_none(room, woken):
    room.leave("first")

    assert woken == []
