"""The short cuts that make the costly checks fast change nothing that they find."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.checks import races, uninitialised
from ascsim.checks.races import setup
from tests.support import E, floats, sync, ub
from tests.support.random_kernels import CALLS, MOVES, calls, launch


def findings_with(loop, result, monkeypatch):
    monkeypatch.setattr(races.DETECT, "suited_to", lambda seconds: loop)
    return list(races.check_races(result.plan.program, result.timeline))


@given(calls(CALLS + MOVES), st.integers(1, 4))
def test_the_race_detector_finds_the_same_compiled_and_interpreted(monkeypatch, steps, on_chip):
    result = launch(steps, 3, hardware={"vector_cores": on_chip})
    compiled = findings_with(races.DETECT.compiled, result, monkeypatch)
    assert compiled == findings_with(races.DETECT.interpreted, result, monkeypatch)


def test_reading_the_clashes_out_early_loses_none(monkeypatch):
    steps = [(name, pick, 9) for pick in range(4) for name in ("load", "add", "store", "exp", "reload")]
    result = launch(steps, 3, 4)
    whole = list(races.check_races(result.plan.program, result.timeline))
    monkeypatch.setattr(races, "_ROWS_PER_REPORT", 7)
    assert len(whole) > 10
    assert list(races.check_races(result.plan.program, result.timeline)) == whole


def test_a_core_of_a_later_wave_does_not_race_with_what_was_left_on_the_chip():
    def kernel(z):
        tile = ub(0, 64)
        asc.duplicate(tile, 1, 64)
        sync(E.V_MTE3)
        asc.data_copy(asc.GlobalTensor(z)[64 * asc.get_block_idx()], tile, 64)

    result = ascsim.launch(kernel, floats(320), block_dim=5, hardware={"vector_cores": 2})
    assert setup.set_up(result.plan.program, result.timeline).detector.shadows.seats.tolist() == [0, 1, 0, 1, 0]
    assert result.findings == ()


def every_row(marks, core):
    """With nothing remembered."""
    for memory in marks.memories.values():
        memory.fill(1)
    for row in np.flatnonzero(marks.touches[core.ids]).tolist():
        marks._step(core, row, 0)


@settings(max_examples=80)
@given(calls(["load", "store", "add", "exp", "run", "scalar", "strided"]), st.integers(1, 3))
def test_remembering_moves_finds_the_same_unwritten_bytes(monkeypatch, steps, cores):
    program = launch(steps, cores, 4).plan.program
    remembered = list(uninitialised.check_uninitialised(program))
    with monkeypatch.context() as patch:
        patch.setattr(uninitialised.Marks, "run", every_row)
        assert remembered == list(uninitialised.check_uninitialised(program))


def test_unwritten_bytes_are_found_in_the_last_turn_of_a_long_loop():
    def kernel(x, z):
        source, tile, spare = asc.GlobalTensor(x), ub(0, 128), ub(1024, 128)
        asc.duplicate(spare, 0, 64)
        for turn in range(50):
            asc.data_copy(tile, source, 128)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.add(tile, tile, spare, 128)  # the upper half is now rubbish
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(asc.GlobalTensor(z), tile, 128 if turn == 49 else 64)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    (finding,) = ascsim.launch(kernel, floats(128), floats(128)).findings
    assert (finding.code, "reads 256 bytes" in finding.message) == ("uninitialised-read", True)
