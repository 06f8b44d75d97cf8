"""The clock, on a machine whose time the test moves."""

from types import SimpleNamespace

import pytest

from farm.system import clock as module
from farm.system.clock import Clock

TURN = 0.05


@pytest.fixture
def machine(monkeypatch):
    state = SimpleNamespace(now=100.0, used=0.0, stolen=0.0, is_awake=True)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: state.now))
    monkeypatch.setattr(module, "stolen_by_core", lambda: [state.stolen])
    tree = SimpleNamespace(
        refresh=lambda: None, cpu=lambda: {1: state.used}, wants_a_core=lambda: state.is_awake
    )
    state.clock = Clock(tree)
    return state


def wait(machine, seconds, working=False, stolen=False):
    """Lets that long pass, with the looks that the clock asks for."""
    end = machine.now + seconds
    while machine.now < end:
        step = machine.clock.pause
        machine.now += step
        machine.used += step * working
        machine.stolen += step * stolen
        machine.clock.look()


def blamed(machine):
    return machine.clock.charged - machine.clock.doubt()


def test_work_and_sleep_are_charged(machine):
    wait(machine, 0.03, working=True)
    machine.is_awake = False
    wait(machine, 0.04)
    assert TURN < blamed(machine) < 0.08


def test_a_nap_after_a_long_wait_for_a_core_costs_only_the_nap(machine):
    wait(machine, 2.0)
    machine.is_awake = False
    for _ in range(2):
        machine.now += 0.06
        machine.clock.look()
    assert blamed(machine) < TURN / 2


def test_time_stolen_by_the_host_is_not_blamed_though_it_is_booked_as_cpu(machine):
    wait(machine, 0.2, working=True, stolen=True)
    assert machine.clock.charged > TURN and blamed(machine) < 0.001


def test_a_pause_of_the_whole_machine_is_not_blamed(machine):
    machine.now += 0.2
    machine.used += 0.2
    machine.clock.look(answered=True)
    assert machine.clock.charged > TURN > blamed(machine)
