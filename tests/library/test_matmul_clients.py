"""The Matmul object in a mixed kernel, where a cube core serves two vector cores."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv
from tests.library.matmul_bench import A2, A5, GM, MIXED, ND, in_gm, launch, numbers, tiling_for

A, B = numbers((2, 40, 64), np.float16, 1), numbers((64, 48), np.float16, 2)
WANTED = A.astype(np.float64) @ B
TILING = tiling_for(40, 48, 64)
PRODUCT_BYTES = 40 * 48 * 4


def run(kernel, shape=WANTED.shape, **options):
    c = np.zeros(shape, np.float32)
    return launch(kernel, A, B, c, np.zeros(2 << 20, np.uint8), kernel_type=MIXED, **options), c


def client(workspace, types, tiling=TILING, **options):
    pipe, matmul = asc.TPipe(), adv.Matmul(*types, **options)
    adv.register_matmul(pipe, workspace, matmul, tiling)
    return pipe, matmul


def multiply(matmul, a, b, c, **options):
    own = asc.get_sub_block_idx()
    matmul.set_tensor_a(a + own * 40 * 64)
    matmul.set_tensor_b(b)
    matmul.iterate_all(c + own * 40 * 48, **options)


def stored_by(result):
    """The client of each Fixpipe, in the cube core's order."""
    program = result.plan.program
    moves = [each for number in program.cores[0].ids if (each := program.instructions[number]).gm]
    offsets = zip(moves, program.cores[0].offsets, strict=True)
    return [offset // PRODUCT_BYTES for move, offset in offsets if move.op.name == "fixpipe"][::4]


def test_the_server_takes_its_clients_in_turn():
    def kernel(a, b, c, workspace):
        _, matmul = client(workspace, in_gm(a, b, c))
        for atomic in (0, 1, 1):
            multiply(matmul, a, b, c, en_atomic=atomic)

    result, c = run(kernel)
    assert stored_by(result) == [0, 1] * 3
    assert (c == 3 * WANTED).all()
    assert result.to_dict()["stand_ins"] == ["Matmul's messages between cores"]


def test_the_server_passes_over_a_client_that_waits_for_the_other():
    def kernel(a, b, c, workspace):
        _, matmul = client(workspace, in_gm(a, b, c))
        if asc.get_sub_block_idx() == 0:
            asc.sync_all()
        for atomic in (0, 1):
            multiply(matmul, a, b, c, en_atomic=atomic)
        if asc.get_sub_block_idx() == 1:
            asc.sync_all()

    result, c = run(kernel)
    assert stored_by(result) == [1, 1, 0, 0]
    assert (c == 2 * WANTED).all()


@pytest.mark.parametrize(("waits", "findings"), [(True, []), (False, ["race"])])
def test_a_result_may_be_read_only_once_it_is_waited_for(waits, findings):
    def kernel(a, b, c, workspace):
        _, matmul = client(workspace, in_gm(a, b, c))
        multiply(matmul, a, b, c, sync=False, wait_iterate_all=True)
        if waits:
            matmul.wait_iterate_all()
        own = asc.GlobalTensor(c + asc.get_sub_block_idx() * 40 * 48)
        asc.data_copy(asc.LocalTensor(c.dtype, asc.TPosition.VECIN, 0, 8), own, 8)

    run(kernel, findings=findings)


def test_more_requests_may_be_pending_than_a_flag_counts():
    def kernel(a, b, c, workspace):
        _, matmul = client(workspace, in_gm(a, b, c), tiling_for(40, 48, 64, (48, 48, 64)))
        for turn in range(20):
            multiply(matmul, a, b, c, en_atomic=min(turn, 1), sync=False)

    assert (run(kernel)[1] == 20 * WANTED).all()


@pytest.mark.parametrize("chip", [A2, A5])
def test_operands_in_ub(chip):
    """A's tensor is used again for the result."""

    def kernel(a, b, c, workspace):
        left, result = (adv.MatmulType(asc.TPosition.VECOUT, ND, each.dtype) for each in (a, c))
        pipe, matmul = client(workspace, (left, *in_gm(b), result))
        buffer, own = asc.TBuf(), asc.get_sub_block_idx()
        pipe.init_buffer(buffer, PRODUCT_BYTES)
        asc.data_copy(buffer.get(a.dtype), asc.GlobalTensor(a + own * 40 * 64), 40 * 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        matmul.set_tensor_a(buffer.get(a.dtype, 40 * 64))
        matmul.set_tensor_b(b)
        matmul.iterate_all(buffer.get(c.dtype))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(asc.GlobalTensor(c + own * 40 * 48), buffer.get(c.dtype), 40 * 48)

    assert (run(kernel, chip=chip)[1] == WANTED).all()


def test_on_the_950_rows_in_ub_are_whole_blocks():
    def kernel(a, b, c, workspace):
        left = adv.MatmulType(asc.TPosition.VECOUT, ND, a.dtype)
        pipe, matmul = client(workspace, (left, *in_gm(b, c)), tiling_for(40, 48, 60))
        buffer, own = asc.TBuf(), asc.get_sub_block_idx()
        pipe.init_buffer(buffer, 40 * 64 * 2)
        asc.data_copy(buffer.get(a.dtype), asc.GlobalTensor(a + own * 40 * 64), 40 * 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        matmul.set_tensor_a(buffer.get(a.dtype))
        matmul.set_tensor_b(b)
        matmul.iterate_all(c + own * 40 * 48)

    assert (run(kernel, chip=A5)[1] == A[..., :60] @ B[:60]).all()


@pytest.mark.parametrize(("chip", "sync", "has_room"), [(A2, True, False), (A2, False, True), (A5, False, False)])
def test_tiles_come_to_ub_one_by_one(chip, sync, has_room):
    """There are 15, which is more than an asynchronous Iterate replies to. The last of each column has 8 rows."""

    def kernel(a, b, c, workspace):
        types = *in_gm(a, b), adv.MatmulType(asc.TPosition.VECIN, ND, c.dtype)
        pipe, matmul = client(workspace, types, tiling_for(72, 48, 64, (16, 16, 64)))
        if asc.get_sub_block_idx():
            return
        queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
        pipe.init_buffer(queue, 1, 1024)
        if has_room:
            matmul.set_workspace(workspace)
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
        for count in matmul.iterate(sync=sync):
            tile, (column, row) = queue.alloc_tensor(c.dtype), divmod(count, 5)
            matmul.get_tensor_c(tile, en_sequential_write=True, sync=sync)
            queue.enque(tile)
            rows = asc.DataCopyParams(min(16, 72 - 16 * row), 2, 0, 4)
            asc.data_copy(asc.GlobalTensor(c + 16 * (row * 48 + column)), queue.deque(c.dtype), rows)
            queue.free_tensor(tile)
        matmul.end()

    assert (run(kernel, (72, 48), chip=chip)[1] == WANTED.reshape(80, 48)[:72]).all()


@pytest.mark.parametrize("is_dual", [True, False], ids=["two masters", "shared operands"])
def test_one_product_for_both_vector_cores(is_dual):
    def kernel(a, b, c, workspace):
        shared = adv.MatmulType(GM, ND, a.dtype, ib_share=True)
        config = adv.MatmulConfig(enable_mix_dual_master=is_dual)
        _, matmul = client(workspace, (shared, shared, *in_gm(c)), tiling_for(80, 48, 64), matmul_config=config)
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
        matmul.iterate_all(c)
        if asc.ascend_is_aiv():
            asc.data_copy(asc.LocalTensor(c.dtype, asc.TPosition.VECIN, 0, 8), asc.GlobalTensor(c), 8)

    result, c = run(kernel)
    assert (c == WANTED).all()
    assert len(stored_by(result)) == 2  # of 6 tiles


@pytest.mark.parametrize(("chip", "findings"), [(A2, ["unsupported"]), (A5, [])])
def test_a_whole_shape_that_is_set_late_wipes_the_operands(chip, findings):
    def kernel(a, b, c, workspace):
        _, matmul = client(workspace, in_gm(a, b, c))
        matmul.set_tensor_a(a)
        matmul.set_org_shape(40, 48, 64)
        matmul.set_tensor_b(b)
        matmul.iterate_all(c + asc.get_sub_block_idx() * 40 * 48)

    result, _ = run(kernel, chip=chip, findings=findings)
    assert all("loses this Matmul's A," in each.message for each in result.findings)


def test_ub_needs_the_system_workspace():
    def kernel(a, b, c, workspace):
        _, matmul = client(None, in_gm(a, b, c))
        matmul.set_tensor_a(asc.LocalTensor(a.dtype, asc.TPosition.VECOUT, 0, 64))

    with pytest.raises(ascsim.KernelError, match="needs the system workspace"):
        run(kernel)
