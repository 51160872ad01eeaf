"""Launches on one Device share GM and L2. Times are worked out on the PAPER chip."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from tests.support import PAPER, E, assert_same_timeline, codes, floats, sync, ub
from tests.support.random_kernels import MOVES, calls, hardware, kernel

TILE = 1024  # fp32 elements: 128 cycles on a core's own path, and 256 through DRAM
BYTES = 4 * TILE


@pytest.fixture(params=["compiled", "simpy"])
def device(request):
    return ascsim.Device(PAPER, {"dram_gb_per_s": 16, "l2_bytes": 2 * BYTES}, request.param)


def fill(y, tiles):
    for tile in range(tiles):
        asc.data_copy(asc.GlobalTensor(y)[tile * TILE], ub(0, TILE), TILE)


def load(x, count, step=TILE, first=0):
    for start in range(first, first + count, step):
        asc.data_copy(ub(0, step), asc.GlobalTensor(x)[start], step)


def scale(x, y, factor):
    tile = ub(0, TILE)
    asc.data_copy(tile, asc.GlobalTensor(x), TILE)
    sync(E.MTE2_V)
    asc.muls(tile, tile, factor, TILE)
    sync(E.V_MTE3)
    asc.data_copy(asc.GlobalTensor(y), tile, TILE)


def traffic(result):
    moved = result.timeline.traffic
    return moved.hit_bytes, moved.dram_read_bytes, moved.dram_write_bytes


def test_a_second_kernel_hits_on_what_the_first_wrote(device):
    y = floats(2 * TILE)
    device.launch(fill, y, 2)
    second = device.launch(load, y, 2 * TILE, TILE // 2)  # in other tiles than were written
    assert (second.cycles, traffic(second)) == (1 + 2 * 128, (2 * BYTES, 0, 0))
    assert ascsim.launch(load, y, 2 * TILE, chip=device.chip).cycles == 1 + 2 * 256
    assert device.results[1] is second
    assert device.duration_us == pytest.approx(2 * 0.257)


def test_a_second_kernel_pays_for_evicting_the_dirty_lines_of_the_first(device):
    device.launch(fill, floats(2 * TILE), 2)
    second = device.launch(load, floats(3 * TILE), 3 * TILE)
    assert (second.cycles, traffic(second)) == (1 + 512 + 512 + 256, (0, 3 * BYTES, 2 * BYTES))
    assert traffic(device.launch(load, floats(2 * TILE), 2 * TILE))[2] == 0  # they were written back once


def test_a_tile_that_is_partly_cached_fetches_only_the_rest(device):
    y = floats(2 * TILE)
    device.launch(fill, y, 1)
    assert traffic(device.launch(load, y, TILE, first=TILE // 4)) == (3 * BYTES // 4, BYTES // 4, 0)


def test_the_order_of_eviction_lasts_through_a_launch_that_touches_nothing(device):
    a, b = floats(TILE), floats(TILE)
    for tensor in (a, b, a):
        device.launch(load, tensor, TILE)
    device.launch(lambda: None)
    device.launch(load, floats(TILE), TILE)
    assert [traffic(device.launch(load, tensor, TILE))[0] for tensor in (a, b)] == [BYTES, 0]


def test_a_cold_launch_empties_l2_for_free(device):
    y = floats(TILE)
    device.launch(fill, y, 1)
    assert traffic(device.launch(load, y, TILE, l2="cold")) == (0, BYTES, 0)


@given(calls(MOVES), hardware, st.integers(1, 3))
def test_warm_is_the_second_of_two_launches(steps, figures, cores):
    device, args = ascsim.Device("910B1", figures), (kernel, floats(1 << 16), floats(1 << 17), steps, 2)
    for l2 in ("cold", "warm"):
        alone = ascsim.launch(*args, block_dim=cores, hardware=figures, l2=l2, checks="cheap")
        assert_same_timeline(device.launch(*args, block_dim=cores, checks="cheap"), alone)


strided_tiles = st.tuples(st.integers(0, 40), st.integers(1, 6), st.integers(1, 8), st.integers(0, 9), st.booleans())


@given(st.lists(st.lists(strided_tiles, min_size=1, max_size=4), min_size=2, max_size=4))
def test_a_large_l2_fetches_each_block_once_and_never_one_that_was_written(launches):
    def visit(x, tiles):
        for first, rows, width, gap, writes in tiles:
            pair = ub(0, TILE), asc.GlobalTensor(x)[8 * first]
            gaps = (0, gap) if writes else (gap, 0)
            asc.data_copy(*pair[:: -1 if writes else 1], asc.DataCopyParams(rows, width, *gaps))
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    device, x, seen = ascsim.Device(PAPER), floats(2 * TILE), set()
    for tiles in launches:
        fetched = 0
        for first, rows, width, gap, writes in tiles:
            blocks = {first + row * (width + gap) + column for row in range(rows) for column in range(width)}
            fetched += 0 if writes else len(blocks - seen)
            seen |= blocks
        assert traffic(device.launch(visit, x, tiles, checks="cheap"))[1] == 32 * fetched


def test_values_pass_from_launch_to_launch_and_the_host_may_change_them(device):
    x, y, z = np.arange(TILE, dtype=np.float32), np.zeros(TILE, np.float32), np.zeros(TILE, np.float32)
    device.launch(scale, x, y, 2)
    y[0] = 5
    assert traffic(device.launch(scale, y, z, 3))[0] == BYTES
    assert z.tolist() == [15, *(6 * x[1:])]


def test_views_of_one_array_are_the_same_gm(device):
    whole = np.zeros((2, TILE), np.float32)
    device.launch(load, whole[1], TILE)
    assert traffic(device.launch(load, whole.reshape(-1), TILE, first=TILE))[0] == BYTES
    assert traffic(device.launch(load, whole[0], TILE))[0] == 0
    assert traffic(device.launch(load, whole[1].copy(), TILE))[0] == 0
    assert [traffic(device.launch(load, whole[:, ::2], TILE))[0] for _ in range(2)] == [0, BYTES]


def test_what_a_timing_only_launch_wrote_is_unknown_until_the_host_fills_it(device):
    y, z = np.zeros(TILE, np.float32), np.zeros(TILE, np.float32)
    device.launch(scale, floats(TILE), y, 2)
    with pytest.warns(match="computes no values, because a timing-only launch wrote to 'x'"):
        assert not device.launch(scale, y, z, 3).to_dict()["values"]
    with pytest.warns(match="computes no values"), pytest.raises(ascsim.KernelError, match="never computed"):
        device.launch(lambda y: asc.scalar_ops(int(asc.GlobalTensor(y).get_value(0))), y[8:])
    for before in (1, 0):  # the second time, it holds again what it did when its values were lost
        y[:], z[:] = 1, before
        assert device.launch(scale, y, z, 3).to_dict()["values"]
        assert (z == 3).all()


def test_a_placeholder_with_values_keeps_what_a_kernel_made_of_them(device):
    x, z = ascsim.Placeholder(TILE, "fp32", values=np.ones(TILE)), np.zeros(TILE, np.float32)
    device.launch(scale, x, x, 2)
    device.launch(scale, x, z, 3)
    assert (z == 6).all()


def test_an_earlier_launchs_output_may_be_read(device):
    y = ascsim.Placeholder(TILE, "fp32", role="output")
    assert codes(device.launch(scale, y, floats(TILE), 1)) == ["unwritten-output"]
    device.launch(scale, floats(TILE), y, 1)
    assert codes(device.launch(scale, y, floats(TILE), 1)) == []


def test_a_launch_that_raises_leaves_the_device_as_it_was(device):
    y = floats(TILE)
    device.launch(fill, y, 1)
    with pytest.raises(ZeroDivisionError):
        device.launch(lambda x: (load(x, 2 * TILE), 1 / 0), floats(2 * TILE), l2="cold")
    with pytest.raises(ascsim.ScenarioError, match=r"Give it to ascsim\.Device"):
        device.launch(load, y, TILE, chip="910B3")
    assert traffic(device.launch(load, y, TILE))[0] == BYTES
    assert len(device.results) == 2


def test_explain_starts_from_the_same_l2_even_after_a_save(device):
    device.launch(fill, floats(2 * TILE), 2)
    device.launch(load, floats(2 * TILE), 2 * TILE).save("second.ascsim")
    for result in (device.results[1], ascsim.Result.load("second.ascsim")):
        times = {trial["change"]: trial["duration_us"] for trial in result.explain().experiments}
        assert times["twice the DRAM bandwidth"] == pytest.approx((1 + 3 * 128) / 1000)  # two reads and a write-back
