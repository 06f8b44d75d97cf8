import numpy as np
import pytest

from farm.starter.four import game
from sim import OVER, copy_record, jit, look_ahead, record
from sim.records import blank

COPIES = [copy_record, jit(lambda target, source: copy_record(target, source))]
OLD = record(turn=np.int64, units=(record(x=np.int16, path=(np.uint8, 3)), (2, 2)))
NEW = record(
    flag=np.int8, units=(record(hp=np.float64, x=np.int16, path=(np.uint8, 3)), (2, 2)), turn=np.int64
)


def test_a_future_is_played_on_and_leaves_the_state_alone():
    kind, play_on = look_ahead(game)
    state, future = blank(game.STATE), blank(kind)
    copy_record(future.state, state)
    movers = []
    for column in (3, 4, 3, 4, 3, 4, 3):
        future.actions[future.state.mover].column = column
        movers.append(play_on(future))
        assert not any(future.actions.tobytes())
    assert movers == [2, 1, 2, 1, 2, 1, OVER]
    assert game.score(future.state, 0) == 1
    assert not any(state.tobytes())


@pytest.mark.parametrize("copy", COPIES)
def test_fields_are_copied_by_name_from_a_record_that_has_gained_some(copy):
    source = np.frombuffer(np.random.default_rng(1).bytes(NEW.itemsize), NEW).copy()[0]
    target = blank(OLD)
    copy(target, source)
    assert target.turn == source.turn
    assert all((target.units[name] == source.units[name]).all() for name in ("x", "path"))


@pytest.mark.parametrize("copy", COPIES)
def test_a_field_that_is_missing_or_of_another_type_is_named(copy):
    with pytest.raises(TypeError, match="field flag: the source has none"):
        copy(blank(NEW), blank(OLD))
    with pytest.raises(TypeError, match="field turn: it is int32, and the source's is int64"):
        copy(blank(record(turn=np.int32)), blank(OLD))
