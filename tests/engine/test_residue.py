"""Launches that start with L2 full, and the write-backs that they force. Times are worked out on the PAPER chip."""

import json
from pathlib import Path

import pytest

import ascsim
from ascsim import lang as asc
from ascsim.engine.bound import lower_bound
from ascsim.studies.measurements import read_measurements
from tests.engine.test_on_paper import TILE, load_own_tile, on_paper, visit
from tests.support import PAPER, E, floats, matmul, sync

BYTES = 4 * TILE


@pytest.mark.parametrize(("turnaround", "cycles"), [(0, 256 + 3 * 512), (0.5, 256 + 3 * 640)])
def test_each_read_into_a_dirty_l2_forces_a_write_back_that_the_next_waits_for(turnaround, cycles):
    result = on_paper(visit, floats(4 * TILE), range(4), l2="dirty", dram_gb_per_s=16, dram_turnaround_cost=turnaround)
    assert (result.cycles, result.timeline.traffic.dram_write_bytes) == (1 + cycles, 4 * BYTES)


def test_stores_alone_never_turn_the_bus_round():
    result = on_paper(visit, floats(4 * TILE), range(4), True, l2="dirty", dram_gb_per_s=16, dram_turnaround_cost=1)
    assert result.cycles == 1 + 3 * 256


def test_write_backs_go_while_dram_is_idle():
    def kernel(x, pause):
        for tile in range(4):
            visit(x, [tile])
            sync(E.MTE2_S)
            asc.scalar_ops(pause)

    def delay(pause):
        dirty, cold = (on_paper(kernel, floats(4 * TILE), pause, l2=l2, dram_gb_per_s=16) for l2 in ("dirty", "cold"))
        return dirty.cycles - cold.cycles

    assert (delay(100) - delay(150), delay(256)) == (3 * 50, 0)


def test_blocks_in_later_waves_wait_for_the_write_backs_of_earlier_ones():
    result = on_paper(load_own_tile, floats(3 * TILE), block_dim=3, l2="dirty", vector_cores=1, dram_gb_per_s=16)
    assert result.cycles == 1 + 5 * 256


def test_a_device_writes_a_dirty_l2_back_only_once():
    device = ascsim.Device(PAPER, {"l2_bytes": 3 * BYTES})
    results = [device.launch(visit, floats(2 * TILE), range(2), l2=state) for state in ("dirty", None, None, "dirty")]
    assert [result.timeline.traffic.dram_write_bytes / BYTES for result in results] == [2, 1, 0, 2]


@pytest.mark.parametrize(
    ("shape", "l2_tiles", "read_tiles", "written_tiles"),
    [((2, TILE), 8, 1, 0.5), ((2 * TILE,), 8, 3, 1), ((2, TILE), 3.5, 3, 3.5 / 4)],
)
def test_in_a_model_the_first_input_is_in_l2_if_it_has_rows_and_fits(shape, l2_tiles, read_tiles, written_tiles):
    def kernel(z, x, w):  # a quarter of its bytes are written, so a quarter of L2 is dirty
        visit(x, range(2))
        visit(w, [0])
        visit(z, [0], write=True)

    tensors = floats(TILE), ascsim.Placeholder(shape, "fp32"), ascsim.Placeholder((1, TILE), "fp32")
    traffic = on_paper(kernel, *tensors, l2="model", l2_bytes=int(l2_tiles * BYTES)).timeline.traffic
    assert (traffic.dram_read_bytes, traffic.dram_write_bytes) == (read_tiles * BYTES, written_tiles * BYTES)


def test_the_bound_knows_that_an_activation_needs_no_fetch():
    result = on_paper(visit, ascsim.Placeholder((4, TILE), "fp32"), range(4), l2="model", dram_gb_per_s=1)
    plan = result.plan
    assert lower_bound(plan.program, plan.chip, residue=plan.residue).us == pytest.approx(result.duration_us)


def test_the_bound_does_not_wait_for_the_last_write_back():
    result = on_paper(visit, floats(9 * TILE), range(9), True, l2_bytes=BYTES, dram_gb_per_s=1)
    assert lower_bound(result.plan.program, result.plan.chip).us <= result.duration_us


@pytest.mark.parametrize("state", ["dirty", None])
def test_explain_starts_as_dirty_even_after_a_save(state):
    device = ascsim.Device(PAPER, {"dram_gb_per_s": 8})
    device.launch(visit, floats(TILE), [0], l2="dirty")
    device.launch(visit, floats(4 * TILE), range(4), l2=state).save("dirty.ascsim")
    for result in (device.results[1], ascsim.Result.load("dirty.ascsim")):
        times = {trial["change"]: trial["duration_us"] for trial in result.explain().experiments}
        assert times["twice the DRAM bandwidth"] == pytest.approx((1 + 7 * 256) / 1000)


@pytest.mark.parametrize(
    ("stated", "note", "state"),
    [
        ("cold", "inside a model: inputs may be in L2", "model"),
        ("cold", "median of 7 calls; its input was just written", "model"),
        ("cold", "mean of 15, after 256 MiB is zeroed", "dirty"),
        ("cold", "not inside a model", "cold"),
        ("warm", "inside a model", "warm"),
    ],
)
def test_a_timing_starts_as_its_note_says(stated, note, state):
    row = {"id": "a", "scenario": matmul() | {"l2": stated}, "measured": {"duration_us": 1}, "note": note}
    Path("rows.jsonl").write_text(json.dumps(row))
    assert read_measurements("rows.jsonl")[0].load().l2 == state
