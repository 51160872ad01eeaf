"""Random vector kernels, on random small chips. They may race, and may hang."""

from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from tests.support import E, floats, sync, ub

EVENTS = [E.MTE2_V, E.V_MTE2, E.V_MTE3, E.MTE3_V, E.MTE3_MTE2, E.V_S, E.S_V, E.MTE2_S]
CALLS = ["load", "load", "store", "add", "exp", "run", "barrier", "drain", "sync", "scalar", "peek", "sync_all"]
MOVES = ["load", "store", "reload", "strided", "bypass", "drain"]


def calls(names=CALLS):
    return st.lists(st.tuples(st.sampled_from(names), st.integers(0, 7), st.integers(1, 32)), min_size=1, max_size=25)


hardware = st.fixed_dictionaries(
    {
        "queue_depth": st.sampled_from([1, 2, 5, 32]),
        "dram_gb_per_s": st.sampled_from([20, 1500]),
        "l2_gb_per_s": st.sampled_from([90, 6000]),
        "l2_bytes": st.sampled_from([1 << 14, 1 << 15, 1 << 27]),
        "l2_eager_write_share": st.sampled_from([0, 0.3]),
        "scalar_call_cycles": st.sampled_from([1, 5, 40]),
    }
)


def kernel(x, y, steps, trips):
    x, y, core = asc.GlobalTensor(x), asc.GlobalTensor(y), asc.get_block_idx()
    tiles = [ub(8192 * i, 2048) for i in range(3)]
    for trip in range(trips):
        for name, pick, size in steps:
            tile, other, count = tiles[pick % 3], tiles[(pick + 1) % 3], 64 * (1 + (size + core * pick) % 32)
            match name:
                case "load":
                    asc.data_copy(tile, x[512 * (pick + trip + core * (pick % 3))], count)
                case "store":
                    asc.data_copy(y[2048 * (8 * core + pick)], tile, count)
                case "reload":
                    asc.data_copy(tile, y[2048 * (size % 12)], count)
                case "strided":
                    asc.data_copy(tile, x[8 * size + 64 * core], asc.DataCopyParams(pick + 1, size, 64 - size, 0))
                case "bypass":
                    for tensor in (x, y):
                        tensor.set_l2_cache_hint(asc.CacheMode(size % 2))
                case "add":
                    asc.add(tile, tile, other, count)
                case "exp":
                    asc.exp(tile, other, count)
                case "run":
                    for _ in range(pick + 2):
                        asc.muls(tile, other, 2, count)
                        asc.pipe_barrier(asc.PipeID.PIPE_V)
                case "barrier":
                    asc.pipe_barrier([asc.PipeID.PIPE_V, asc.PipeID.PIPE_MTE2, asc.PipeID.PIPE_MTE3][pick % 3])
                case "drain":
                    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
                case "sync":
                    sync(EVENTS[pick])
                case "set":
                    asc.set_flag(EVENTS[pick % 3], 1)
                case "wait":
                    asc.wait_flag(EVENTS[pick % 3], 1)
                case "scalar":
                    tile.set_value(0, other.get_value(size))
                case "peek":
                    x.get_value(size * pick)
                case "sync_all":
                    asc.sync_all()


def launch(steps, cores=3, trips=2, **options):
    options = {"chip": "910B1", "checks": "cheap", "auto_sync": False} | options
    return ascsim.launch(kernel, floats(1 << 16), floats(1 << 17), steps, trips, block_dim=cores, **options)
