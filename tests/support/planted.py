"""Kernels that each have one planted bottleneck. Given `mended`, each is changed as its report advises."""

import ascsim
from ascsim import lang as asc
from tests.support import E, P, floats, sync, ub

CORES, TILE = 40, 4096
NO_LAUNCH = dict.fromkeys(["launch_core_us", "launch_framework_us", "launch_framework_block_us"], 0)


def launched(kernel, count, blocks=CORES, span=1, **options):
    return ascsim.launch(kernel, floats(count * span), floats(count), chip="910B3", block_dim=blocks, **options)


def streaming(compute, tiles=32, tile=TILE, buffers=2, blocks=CORES, mine=None, load=None, **options):
    """A loop over tiles, with a queue in and a queue out. `mine` gives a core's tiles, and `load` replaces its copy."""

    def kernel(x, y):
        x, y, pipe = asc.GlobalTensor(x), asc.GlobalTensor(y), asc.TPipe()
        inputs = asc.TQue(P.VECIN, 1)
        outputs = asc.TQue(P.VECOUT, 1)
        pipe.init_buffer(inputs, buffers, 4 * tile)
        pipe.init_buffer(outputs, buffers, 4 * tile)
        core = asc.get_block_idx()
        for number in mine(core) if mine else range(core, tiles * CORES, blocks):
            source = inputs.alloc_tensor(asc.float32)
            load(source, x, number) if load else asc.data_copy(source, x[number * tile :], tile)
            inputs.enque(source)
            source, target = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
            compute(target, source, tile)
            inputs.free_tensor(source)
            outputs.enque(target)
            target = outputs.deque(asc.float32)
            asc.data_copy(y[number * tile :], target, tile)
            outputs.free_tensor(target)

    return launched(kernel, tiles * CORES * tile, blocks, **options)


def exps(passes):
    def compute(target, source, count):
        asc.exp(target, source, count)
        for _ in range(passes - 1):
            asc.exp(target, target, count)

    return compute


def one_buffer(mended):
    return streaming(exps(6), buffers=1 + mended)


def one_tile(mended):
    tiles = 4 if mended else 1
    return streaming(exps(6), tiles, 20480 // tiles, 1 + mended, hardware=NO_LAUNCH)


def one_buffer_behind_flags(mended):
    def kernel(x, y):
        x, tiles = asc.GlobalTensor(x), [ub(4 * TILE * slot, TILE) for slot in range(1 + mended)]
        for slot in range(len(tiles)):
            asc.set_flag(E.V_MTE2, slot)
        for turn in range(32):
            slot = turn % len(tiles)
            asc.wait_flag(E.V_MTE2, slot)
            asc.data_copy(tiles[slot], x[(asc.get_block_idx() * 32 + turn) * TILE :], TILE)
            sync(E.MTE2_V)
            exps(8)(tiles[slot], tiles[slot], TILE)
            asc.set_flag(E.V_MTE2, slot)
        for slot in range(len(tiles)):
            asc.wait_flag(E.V_MTE2, slot)

    return launched(kernel, 32 * CORES * TILE)


def barrier_on_all_pipes(mended):
    def compute(target, source, count):
        exps(6)(target, source, count)
        if not mended:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    return streaming(compute)


def barrier_among_cores(mended):
    """The cores take turns at having a long tile."""
    turns = iter(range(10**6))

    def compute(target, source, count):
        exps(24 if next(turns) % 7 == 0 else 1)(target, source, count)
        if not mended:
            asc.sync_all()

    return streaming(compute)


def value_read_by_the_scalar_pipe(mended):
    def compute(target, source, count):
        sums = ub(1 << 16, 64)
        for row in range(0, count, 64):
            asc.whole_reduce_sum(sums[row // 8 :], source[row:], 64, 1, 1, 1, 8)
            if not mended:
                sync(E.V_S)
                asc.muls(target[row:], source[row:], sums.get_value(row // 8), 64)
        if mended:
            sync(E.V_S)
            for row in range(0, count, 64):
                asc.muls(target[row:], source[row:], sums.get_value(row // 8), 64)

    return streaming(compute, tile=512, auto_sync=False)


def load_behind_a_scalar_wait(mended):
    """Each row is scaled by a value that the scalar pipe reads."""

    def kernel(x, y):
        x, pipe, rows = asc.GlobalTensor(x), asc.TPipe(), asc.TQue(P.VECIN, 2)
        pipe.init_buffer(rows, 1 + mended, 4 * 1024)
        for turn in range(-mended, 48):
            if turn + mended < 48:
                row = rows.alloc_tensor(asc.float32)
                asc.data_copy(row, x[(asc.get_block_idx() * 48 + turn + mended) * 1024 :], 1024)
                rows.enque(row)
            if turn >= 0:
                row = rows.deque(asc.float32)
                exps(8)(row, row, 1024)
                sync(E.V_S)
                asc.muls(row, row, row.get_value(0), 1024)
                rows.free_tensor(row)

    return launched(kernel, 48 * 1024 * CORES)


def scalar_loop(mended):
    def compute(target, source, count):
        if mended:
            return asc.muls(target, source, 2.0, count)
        sync(E.MTE2_S)
        sync(E.MTE3_S)
        for index in range(count):
            target.set_value(index, source.get_value(index))
        return sync(E.S_V)

    return streaming(compute, tiles=2, tile=512)


def idle_cores(mended):
    return streaming(exps(6), tiles=8, blocks=CORES if mended else 8)


def uneven_shares(mended):
    def lopsided(core):
        return range(164) if core == 0 else range(160 + 4 * core, 164 + 4 * core)

    return streaming(exps(6), tiles=8, mine=None if mended else lopsided)


def in_ub(body, **options):
    def kernel(x, y):
        for _ in range(200):
            body()

    return launched(kernel, 8, **{"auto_sync": False, "checks": "cheap"} | options)


def sources_in_one_bank_group(mended):
    gap = 256 * mended
    return in_ub(lambda: asc.add(ub(1 << 17, TILE), ub(0, TILE, name="a"), ub(4 * TILE + gap, TILE, name="b"), TILE))


def strided_blocks(mended):
    """It gathers a column of a matrix, whose rows are 16 blocks apart."""
    strides = asc.UnaryRepeatParams(1, 16 + mended, 8, 1)
    return in_ub(lambda: asc.abs(ub(1 << 17, TILE), ub(0, TILE, name="matrix"), 64, 16, strides))


def idle_lanes(mended):
    lanes, repeats = (64, 8) if mended else (8, 64)
    return in_ub(lambda: asc.exp(ub(1 << 17, TILE), ub(0, TILE), lanes, repeats, asc.UnaryRepeatParams()))


def short_dependent_instructions(mended):
    def body():
        rows = [ub(512 * row, 128) for row in range(8)]
        for _ in range(2):
            for row in [ub(0, 1024)] if mended else rows:
                asc.exp(row, row, 1024 if mended else 128)
                asc.pipe_barrier(asc.PipeID.PIPE_V)

    return in_ub(body)


def tiny_tiles(mended):
    return streaming(exps(1), tiles=128 // (1 + mended), tile=64 * (1 + mended), buffers=4)


def rows_across_cache_lines(mended):
    pitch = 256 if mended else 200

    def load(tile, x, number):
        rows = asc.DataCopyExtParams(32, 512, 4 * pitch - 512 + 4 * (not mended))
        asc.data_copy_pad(tile, x[number * 32 * 256 :], rows, asc.DataCopyPadExtParams())

    return streaming(exps(1), load=load, span=2)


def short_rows(mended):
    def load(tile, x, number):
        rows = asc.DataCopyParams(1, 512) if mended else asc.DataCopyParams(512, 1, 15)
        asc.data_copy(tile, x[number * TILE if mended else number // 16 * 16 * TILE + number % 16 * 8 :], rows)

    return streaming(exps(1), tiles=16, load=load)


def loading(offsets, count, **options):
    def kernel(table, y):
        table = asc.GlobalTensor(table)
        for turn, offset in enumerate(offsets(asc.get_block_idx())):
            asc.data_copy(ub(4 * TILE * (turn % 8), TILE), table[offset * TILE :], TILE)

    return launched(kernel, count * TILE, auto_sync=False, checks="cheap", **options)


def table_loaded_again_and_again(mended):
    return loading(lambda core: [turn % 8 for turn in range(200 // (1 + mended))], 8)


def order_that_spills_l2(mended):
    """Each tile is read four times, and L2 holds a fifth of them."""

    def offsets(core):
        own = range(core * 64, core * 64 + 64)
        return (
            [tile for first in own[::4] for _ in range(4) for tile in range(first, first + 4)] if mended else [*own] * 4
        )

    return loading(offsets, 64 * CORES, hardware={"l2_bytes": 8 << 20})


def chain_through_gm(mended):
    """Each step loads what the one before stored. There are two such chains."""

    def kernel(x, y):
        y = asc.GlobalTensor(y)[asc.get_block_idx() * 128 :]
        steps = [(chain, step) for chain in range(2) for step in range(32)]
        for chain, step in sorted(steps, key=lambda pair: pair[mended]):
            source, target = ub(1024 * chain, 64), ub(4096 + 1024 * chain, 64)
            if step:
                asc.wait_flag(E.MTE3_MTE2, chain)
            asc.data_copy(source, y[64 * chain :], 64)
            sync(E.MTE2_V, chain)
            asc.exp(target, source, 64)
            sync(E.V_MTE3, chain)
            asc.data_copy(y[64 * chain :], target, 64)
            if step < 31:
                asc.set_flag(E.MTE3_MTE2, chain)

    return launched(kernel, 128 * CORES, auto_sync=False)


def products_of_few_rows(mended):
    def kernel(x, y):
        sums = asc.LocalTensor(asc.float32, P.CO1, 0, 16 * 128)
        left, right = (asc.LocalTensor(asc.half, position, 0, 128 * 128) for position in (P.A2, P.B2))
        rows = 16 if mended else 2
        for _ in range(1024 // rows):
            asc.mmad(sums, left, right, asc.MmadParams(rows, 128, 128))

    return launched(kernel, 8, 20, auto_sync=False, checks="cheap")


def little_work_under_a_tpipe(mended):
    def kernel(x, y):
        scratch = asc.TBuf(P.VECCALC)
        if not mended:
            asc.TPipe().init_buffer(scratch, 1024)
        asc.duplicate(ub(0, 64) if mended else scratch.get(asc.float32), 0.0, 64)

    return launched(kernel, 8, 1)


def many_blocks_with_little_work(mended):
    def kernel(x, y):
        pipe, scratch = asc.TPipe(), asc.TBuf(P.VECCALC)
        pipe.init_buffer(scratch, 1024)
        for _ in range(8 * (1 + mended)):
            asc.duplicate(scratch.get(asc.float32), 0.0, 64)

    return launched(kernel, 8, CORES // (1 + mended))


def a_block_for_each_tile(mended):
    return streaming(exps(1), tiles=10, blocks=CORES if mended else 10 * CORES)


def taking_turns(mended):
    """The cube makes scores, the vector cores work on them, and the cube goes on with the outcome."""

    def cube(lag):
        sums = asc.LocalTensor(asc.float32, P.CO1, 0, 128 * 128)
        left, right = (asc.LocalTensor(asc.half, position, 0, 128 * 128) for position in (P.A2, P.B2))
        for turn in range(24 + lag):
            if turn < 24:
                for _ in range(3):
                    asc.mmad(sums, left, right, asc.MmadParams(128, 128, 128))
                asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_M)
            if turn >= lag:
                asc.cross_core_wait_flag(1)

    def kernel(x, y):
        if asc.ascend_is_aic():
            return cube(int(mended))
        for _ in range(24):
            asc.cross_core_wait_flag(0)
            exps(10)(ub(0, TILE), ub(0, TILE), TILE)
            asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_V)
        return None

    return launched(kernel, 8, 20, checks="cheap")
