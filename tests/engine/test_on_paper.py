"""Times worked out by hand, on the PAPER chip. Both engines must give them."""

import pytest

import ascsim
from ascsim import lang as asc
from ascsim.program.timeline import Cause
from tests.support import PAPER, E, assert_same_timeline, codes, floats, sync, ub

TILE = 1024  # fp32 elements: 128 cycles to move, and 16 repeats


def on_paper(kernel, *args, block_dim=1, l2="cold", **hardware):
    options = {"chip": PAPER, "hardware": hardware, "block_dim": block_dim, "l2": l2, "auto_sync": False}
    fast, plain = (
        ascsim.launch(kernel, *args, checks="cheap", engine=name, **options) for name in ("compiled", "simpy")
    )
    assert_same_timeline(fast, plain)
    return plain


def load_then_compute(x, buffers, tiles):
    """Each tile takes 128 cycles to load, and 128 to compute."""
    for tile in range(tiles):
        slot = tile % buffers
        local = ub(4 * TILE * slot, TILE)
        if tile >= buffers:
            asc.wait_flag(E.V_MTE2, slot)
        asc.data_copy(local, asc.GlobalTensor(x)[tile * TILE], TILE)
        sync(E.MTE2_V, slot)
        for _ in range(4):
            asc.exp(local, local, TILE)
        if tile + buffers < tiles:
            asc.set_flag(E.V_MTE2, slot)


def test_one_buffer_takes_turns_and_two_overlap():
    single, double = (on_paper(load_then_compute, floats(8 * TILE), n, 8, vector_long_latency_cycles=0) for n in (1, 2))
    # A hand-over is 2 cycles: the flag's flight, and the wait's own. There are 15 in a row with one buffer.
    assert single.cycles == 1 + 16 * 128 + 15 * 2
    # With two, the loads hide all but the last compute. The chain still crosses 9 hand-overs.
    assert double.cycles == 1 + 9 * 128 + 8 * 2


def test_a_full_queue_stalls_issue():
    def kernel():
        for _ in range(10):
            asc.duplicate(ub(0, 6400), 0, 6400)  # 100 cycles
        asc.scalar_ops(1000)

    assert on_paper(kernel, queue_depth=32).cycles == 10 + 1000
    # The tenth is issued when the eighth leaves the queue, at 1 + 7 * 100.
    tight = on_paper(kernel, queue_depth=2)
    assert tight.cycles == 701 + 1000
    assert tight.to_dict()["cores"][0]["pipes"]["S"]["stalls"] == {"queue_full_v": pytest.approx(0.691)}


def load_own_tile(x):
    asc.data_copy(ub(0, TILE), asc.GlobalTensor(x)[asc.get_block_idx() * TILE], TILE)


@pytest.mark.parametrize(("cores", "cycles"), [(1, 256), (2, 512), (4, 1024)])
def test_cores_split_a_saturated_dram(cores, cycles):
    result = on_paper(load_own_tile, floats(4 * TILE), block_dim=cores, dram_gb_per_s=16)
    assert result.cycles == 1 + cycles
    assert result.to_dict()["bottleneck"]["resource"] == "DRAM"


@pytest.mark.parametrize(
    ("bursts", "gap", "extra_bytes"), [(8, 0, 256), (8, 16, 8 * 256), (2, 16, 2 * 256), (32, 12, 2048)]
)
def test_dram_is_slower_over_the_first_line_of_each_burst(bursts, gap, extra_bytes):
    def kernel(x):
        asc.data_copy(ub(0, TILE), asc.GlobalTensor(x), asc.DataCopyParams(bursts, TILE // 8 // bursts, gap, 0))

    result = on_paper(kernel, floats(4 * TILE), dram_gb_per_s=16, dram_burst_share=0.5)
    assert result.cycles == 1 + (4 * TILE + extra_bytes) / 16


def test_a_transfer_is_no_faster_than_its_own_path():
    assert on_paper(load_own_tile, floats(4 * TILE), block_dim=4).cycles == 1 + 128


def test_cores_that_read_the_same_bytes_fetch_them_once():
    def kernel(x):
        asc.data_copy(ub(0, TILE), asc.GlobalTensor(x), TILE)

    result = on_paper(kernel, floats(TILE), block_dim=4, dram_gb_per_s=16)
    assert result.cycles == 1 + 256
    assert result.to_dict()["traffic"]["l2_hit_rate"] == 0.75


def test_transfers_overlap_their_latency():
    def kernel(x):
        for tile in range(3):
            asc.data_copy(ub(4 * TILE * tile, TILE), asc.GlobalTensor(x)[tile * TILE], TILE)

    assert on_paper(kernel, floats(3 * TILE), load_latency_cycles=500).cycles == 1 + 3 * 128 + 500


def test_a_barrier_exposes_the_vector_latency():
    def kernel(barriers):
        for _ in range(3):
            asc.duplicate(ub(0, 640), 0, 640)
            if barriers:
                asc.pipe_barrier(asc.PipeID.PIPE_V)

    assert on_paper(kernel, False, vector_latency_cycles=20).cycles == 1 + 3 * 10 + 20
    assert on_paper(kernel, True, vector_latency_cycles=20).cycles == 1 + 3 * (10 + 20 + 1)


def visit(x, order, write=False):
    for tile in order:
        pair = ub(0, TILE), asc.GlobalTensor(x)[tile * TILE]
        asc.data_copy(*pair[:: -1 if write else 1], TILE)


@pytest.mark.parametrize(("order", "misses"), [([0, 1, 0, 1], 2), ([0, 1, 2, 0, 1, 2], 6), ([0, 1, 0, 2, 0, 1], 4)])
def test_l2_drops_the_least_recently_used(order, misses):
    result = on_paper(visit, floats(3 * TILE), order, l2_bytes=2 * 4 * TILE)
    assert result.timeline.traffic.dram_read_bytes == misses * 4 * TILE


def test_writes_reach_dram_only_when_evicted():
    result = on_paper(visit, floats(5 * TILE), range(5), True, l2_bytes=2 * 4 * TILE)
    assert result.timeline.traffic.dram_write_bytes == 3 * 4 * TILE


def test_a_warm_l2_serves_everything():
    assert on_paper(visit, floats(3 * TILE), range(3), l2="warm").timeline.traffic.dram_read_bytes == 0


def test_strided_tiles_share_only_the_bytes_that_they_really_read():
    def kernel(x):  # two 8-row tiles of a matrix 512 wide, which overlap by half
        for column in (0, 128):
            asc.data_copy(ub(0, 2048), asc.GlobalTensor(x)[column], asc.DataCopyParams(8, 32, 32, 0))

    assert on_paper(kernel, floats(8 * 512)).timeline.traffic.dram_read_bytes == 8 * 384 * 4


def test_more_blocks_than_cores_run_in_waves():
    result = on_paper(load_own_tile, floats(5 * TILE), block_dim=5, vector_cores=2)
    assert result.cycles == 3 * 129
    assert codes(result) == []


def test_launch_cost_is_added():
    result = on_paper(load_own_tile, floats(2 * TILE), block_dim=2, launch_us=1, launch_core_us=0.25).to_dict()
    assert (result["launch_us"], result["duration_us"]) == (1.5, pytest.approx(1.629))


def test_a_pool_shares_equally():
    """One core asks for 1000 cycles' worth of DRAM at time 0, one for 200 at 400, and one for 300 at 600."""

    def kernel(x):
        core = asc.get_block_idx()
        arrival, cycles = [(0, 1000), (400, 200), (600, 300)][core]
        asc.scalar_ops(arrival)
        asc.data_copy(ub(0, 8 * cycles), asc.GlobalTensor(x)[8192 * core], 8 * cycles)

    result = on_paper(kernel, floats(3 * 8192), block_dim=3, dram_gb_per_s=32, dram_overfetch_share=0)
    assert [core.finish - 1 for core in result.timeline.cores] == pytest.approx([1500, 900, 1300], abs=1 / 64)


SLOW_DRAM = {"dram_gb_per_s": 16, "l2_bytes": 2 * 4 * TILE}  # 256 cycles a tile, and L2 holds two


def test_a_store_pays_for_the_dirty_tile_that_it_evicts():
    # Two stores fit. Each of the next three writes a tile back, at a cost of 1.5, and nothing waits for the last.
    result = on_paper(visit, floats(5 * TILE), range(5), True, dram_write_cost=1.5, **SLOW_DRAM)
    assert result.cycles == 1 + 2 * 128 + 2 * 384


def test_a_load_pays_for_a_dirty_tile_once_and_for_a_clean_one_never():
    def kernel(x):
        visit(x, [0, 0], write=True)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        visit(x, [1, 2, 3])  # the second evicts the dirty tile, and the third a clean one

    result = on_paper(kernel, floats(4 * TILE), **SLOW_DRAM)
    # The barrier ends a cycle after the stores, and the first load is issued a cycle later.
    assert result.cycles == 1 + 2 * 128 + 2 + 256 + 512 + 256
    assert result.timeline.traffic.dram_write_bytes == 4 * TILE


def test_an_eager_share_is_written_at_once_and_only_the_rest_on_eviction():
    result = on_paper(visit, floats(4 * TILE), range(4), True, l2_eager_write_share=0.75, **SLOW_DRAM)
    assert result.cycles == 1 + 192 + 192 + (192 + 64)  # nothing waits for what the last store writes back
    assert result.timeline.traffic.dram_write_bytes == (4 * 0.75 + 2 * 0.25) * 4 * TILE


def load_first_tile_past_l2(x, delay):
    x = asc.GlobalTensor(x)
    x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    asc.scalar_ops(delay * asc.get_block_idx())
    asc.data_copy(ub(0, TILE), x, TILE)


@pytest.mark.parametrize(
    ("delay", "dram", "ends"),
    [
        (0, 10**6, [128, 192]),  # the second reader's own path is half as slow again
        (0, 16, [512, 640]),  # it draws 1.5 tiles: one at half the rate beside the first, and the rest alone
        (300, 16, [256, 300 + 256]),  # the first is over, so nothing is contested
    ],
)
def test_contested_reads_that_bypass_l2_each_fetch_and_the_later_pays_more(delay, dram, ends):
    figures = {"dram_gb_per_s": dram, "dram_shared_read_cost": 0.5}
    result = on_paper(load_first_tile_past_l2, floats(TILE), delay, block_dim=2, **figures)
    assert [core.finish - 1 for core in result.timeline.cores] == ends
    assert result.timeline.traffic.dram_read_bytes == 2 * 4 * TILE


@pytest.mark.parametrize(("apart", "ends"), [(32, [128, 192, 256]), (128, [128, 128, 128])])
def test_each_reader_of_one_range_without_l2_slows_the_next_even_if_they_share_no_byte(apart, ends):
    def kernel(x):  # 32 rows of 128 bytes
        x = asc.GlobalTensor(x)
        x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        asc.data_copy(ub(0, TILE), x[apart * asc.get_block_idx()], asc.DataCopyParams(32, 4, 60, 0))

    figures = {"dram_shared_read_cost": 0.5, "dram_bypass_overfetch_share": 0, "request_cycles": 0}
    result = on_paper(kernel, floats(16 * TILE), block_dim=3, **figures)
    assert [core.finish - 1 for core in result.timeline.cores] == ends


def test_a_read_of_bytes_on_their_way_waits_for_them():
    def kernel(x):
        asc.scalar_ops(50 * asc.get_block_idx())
        visit(x, [0])

    result = on_paper(kernel, floats(TILE), block_dim=2, dram_gb_per_s=16)
    late = result.timeline.cores[1]
    assert (late.finish, late.contention[0], late.dram_bound[0]) == (1 + 256, 256 - 50 - 128, True)


def test_each_wait_has_its_cause():
    def kernel():
        for _ in range(3):
            asc.duplicate(ub(0, 6400), 0, 6400)  # 100 cycles
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.duplicate(ub(0, 6400), 0, 6400)
        sync(E.V_MTE3)
        asc.set_flag(E.MTE2_S)
        asc.scalar_ops(9)
        asc.wait_flag(E.MTE2_S)

    behind = Cause.QUEUE | Cause.PIPE
    assert on_paper(kernel, queue_depth=1, vector_latency_cycles=20).timeline.cores[0].causes.tolist() == [
        *(Cause.NONE, Cause.PIPE, behind),  # the second is issued when the first has left the queue
        Cause.QUEUE | Cause.RESULTS,
        behind,
        Cause.PIPE | Cause.RESULTS,
        Cause.FLAG,
        *[Cause.NONE] * 3,  # that flag was up in good time
    ]
