"""Kernels as pyasc users write them."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import PAPER, E, P, codes, floats, sync, ub


@asc.jit
def vector_add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, length: int, tile: asc.ConstExpr[int]):
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    for tensor, address in ((x_gm, x), (y_gm, y), (z_gm, z)):
        tensor.set_global_buffer(address + asc.get_block_idx() * length, length)
    pipe = asc.TPipe()
    x_in, y_in, z_out = asc.TQue(P.VECIN, 2), asc.TQue(P.VECIN, 2), asc.TQue(P.VECOUT, 2)
    for queue in (x_in, y_in, z_out):
        pipe.init_buffer(que=queue, num=2, len=tile * x.dtype.sizeof())
    for i in asc.range(length // tile):
        for queue, source in ((x_in, x_gm), (y_in, y_gm)):
            local = queue.alloc_tensor(x.dtype)
            asc.data_copy(local, source[i * tile :], count=tile)
            queue.enque(local)
        a, b, c = x_in.deque(x.dtype), y_in.deque(y.dtype), z_out.alloc_tensor(z.dtype)
        asc.add(c, a, b, count=tile)
        z_out.enque(c)
        x_in.free_tensor(a)
        y_in.free_tensor(b)
        c = z_out.deque(z.dtype)
        asc.data_copy(z_gm[i * tile :], c, count=tile)
        z_out.free_tensor(c)


def operands(count=4096):
    return *np.random.default_rng(0).standard_normal((2, count), np.float32), np.zeros(count, np.float32)


def test_a_pyasc_launch_fills_the_output():
    x, y, z = operands()
    result = vector_add[4, None](x, y, z, 1024, 256)
    np.testing.assert_array_equal(z, x + y)
    assert result.findings == ()
    assert [queue["name"] for queue in result.to_dict()["queues"]] == ["x_in", "y_in", "z_out"]
    assert (
        result.cycles
        == ascsim.launch(vector_add, floats(4096), floats(4096), floats(4096), 1024, 256, block_dim=4).cycles
    )


def test_a_load_bound_kernel_fills_its_input_queue_and_waits_for_it():
    x_in, y_in, z_out = ascsim.launch(vector_add, *operands(), 4096, 512, chip=PAPER).to_dict()["queues"]
    assert (x_in["slots"], x_in["peak_in_use"]) == (2, 2)
    assert y_in["consumer_wait_us"] > 10 * z_out["producer_wait_us"]


def test_the_default_chip_can_be_set(monkeypatch):
    monkeypatch.setattr("ascsim.api.device._default_chip", "910B1")
    ascsim.set_default_chip("310p3")
    assert vector_add[1](*operands(), 4096, 512).plan.chip.name == "Ascend310P3"


def test_tensors_that_behave_like_torchs():
    class Tensor:
        device, dtype = "cpu", "torch.float32"

        def __init__(self, array):
            self.numpy, self.detach = lambda: array, lambda: self

    x, y, z = operands()
    vector_add[1](*map(Tensor, (x, y, z)), 4096, 512)
    np.testing.assert_array_equal(z, x + y)


def test_a_write_outside_an_array_is_reported_and_dropped():
    x, y, whole = operands()
    with pytest.warns(UserWarning, match="out-of-bounds"):
        vector_add[1](x, y, whole[:4000], 4096, 512)
    np.testing.assert_array_equal(whole, np.append((x + y)[:4000], np.zeros(96)))


def test_a_missing_call_is_named():
    with pytest.raises(AttributeError, match="does not have 'ib_wait'"):
        asc.ib_wait  # noqa: B018


def test_an_exception_keeps_its_traceback_and_names_the_core():
    def kernel():
        return 1 / (asc.get_block_idx() - 2)

    with pytest.raises(ZeroDivisionError) as caught:
        ascsim.launch(kernel, block_dim=4)
    assert caught.traceback[-1].name == "kernel"
    assert "AIV2" in caught.value.__notes__[0]


def test_a_timing_only_kernel_cannot_branch_on_data():
    def kernel(counts, x):
        for _ in range(asc.GlobalTensor(counts).get_value(0)):
            asc.duplicate(ub(0, 64), 0, 64)

    assert ascsim.launch(kernel, np.array([3], np.int32), floats(8)).plan.program.work_count == 3
    with pytest.raises(ascsim.KernelError, match=r"'counts'.*timing only"):
        ascsim.launch(kernel, ascsim.Placeholder(1, "int32"), floats(8))


def test_an_endless_kernel_is_refused():
    def kernel():
        while True:
            asc.duplicate(ub(0, 64), 0, 64)

    with pytest.raises(ascsim.ScenarioError, match="limit of 1,000"):
        ascsim.launch(kernel, max_instructions=1000)


def test_atomics_accumulate_over_cores():
    def kernel(z):
        asc.duplicate(ub(0, 8), asc.get_block_idx(), 8)
        sync(E.V_MTE3)
        asc.set_atomic_add(asc.float32)
        asc.data_copy(asc.GlobalTensor(z), ub(0, 8), 8)
        asc.set_atomic_none()

    z = np.full(8, 100, np.float32)
    assert codes(ascsim.launch(kernel, z, block_dim=4)) == []
    assert z.tolist() == [106] * 8


def test_a_cube_result_is_handed_to_the_vector_cores():
    def kernel(a, b, staged, out):
        if asc.ascend_is_aic():
            l1 = [asc.LocalTensor(asc.half, P.A1, 512 * i, 256) for i in range(2)]
            left, right = asc.LocalTensor(asc.half, P.A2, 0, 256), asc.LocalTensor(asc.half, P.B2, 0, 256)
            sums = asc.LocalTensor(asc.float32, P.CO1, 0, 256)
            for local, source in zip(l1, (a, b), strict=True):
                asc.data_copy(local, asc.GlobalTensor(source), asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0))
            sync(E.MTE2_MTE1)
            asc.load_data(left, l1[0], asc.LoadData2DParams(repeat_times=1))
            asc.load_data(right, l1[1], asc.LoadData2DParams(repeat_times=1, if_transpose=True))
            sync(E.MTE1_M)
            asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16))
            sync(E.M_FIX)
            asc.fixpipe(asc.GlobalTensor(staged), sums, asc.FixpipeParamsV220(16, 16, 16, 16))
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            half, tile = 128 * asc.get_sub_block_idx(), ub(0, 128)
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE2)
            asc.data_copy(tile, asc.GlobalTensor(staged)[half], 128)
            sync(E.MTE2_V)
            asc.relu(tile, tile, 128)
            sync(E.V_MTE3)
            asc.data_copy(asc.GlobalTensor(out)[half], tile, 128)

    a, b = np.random.default_rng(0).integers(-4, 5, (2, 16, 16)).astype(np.float16)
    staged, out = np.zeros((2, 16, 16), np.float32)
    result = ascsim.launch(kernel, a, b, staged, out)
    assert [core.name for core in result.plan.program.cores] == ["AIC0", "AIV0", "AIV1"]
    assert result.findings == ()
    np.testing.assert_array_equal(out, np.maximum(a @ b, 0))


@pytest.mark.parametrize("positions", [[P.VECIN] * 3, [P.A2, P.B2, P.A1]])
def test_queues_made_on_one_line_stay_apart(positions):
    def kernel():
        pipe, queues = asc.TPipe(), [asc.TQue(position, 1, name="q") for position in positions]
        for queue in queues:
            pipe.init_buffer(queue, 1, 1024)
        tiles = [queue.alloc_tensor(asc.half) for queue in queues]
        asc.scalar_ops(10)
        for queue, tile in zip(queues, tiles, strict=True):
            queue.free_tensor(tile)

    rows = ascsim.launch(kernel).to_dict()["queues"]
    assert [(row["name"], row["slots"], row["peak_in_use"]) for row in rows] == [
        ("q", 1, 1),
        ("q #2", 1, 1),
        ("q #3", 1, 1),
    ]


def test_the_bookkeeping_calls():
    seen = []

    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1)
        pipe.init_buffer(queue, 1, 64)
        for _ in range(2):
            seen.append((queue.has_idle_buffer(), queue.has_tensor_in_que(), queue.vacant_in_que()))
            if queue.has_idle_buffer():
                queue.enque(queue.alloc_tensor(asc.half))
        queue.free_tensor(queue.deque(asc.half))
        ids = [pipe.alloc_event_id(E.V_S) for _ in range(2)]
        pipe.release_event_id(ids[0], E.V_S)
        seen.append((*ids, pipe.fetch_event_id(E.V_S)))
        pipe.destroy()
        asc.TPipe().init_buffer(scratch := asc.TBuf(), 64)
        seen.append(scratch.get(asc.half).get_phy_addr())

    assert codes(ascsim.launch(kernel)) == []
    assert seen == [(True, False, True), (False, True, False), (0, 1, 0), 0]
    with pytest.raises(AttributeError, match="paddingValue"):
        asc.DataCopyPadParams().paddingValue = 7


def test_queues_that_a_generator_makes_are_named_in_turn():
    def kernel(x):
        pipe = asc.TPipe()
        first, second, third = (asc.TQue(asc.TPosition.VECIN, 1) for _ in range(3))
        for queue in (first, second, third):
            pipe.init_buffer(queue, 1, 32)

    report = ascsim.launch(kernel, ascsim.Placeholder(8, "fp32"), block_dim=2).to_dict()
    assert [buffer["name"] for buffer in report["memory"]["UB"]["buffers"]] == ["first", "second", "third"]
