"""Whole kernels in C++ against the same in Python: one Program, one time, and the same findings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from tests.support import ROOT, E, P, assert_same_timeline, codes, floats, sync
from tests.support.cpp import assert_same_program, source

AXPY, MATMUL = ROOT / "scenarios/axpy.cpp", ROOT / "scenarios/matmul_relu.cpp"
M, K, N, FRACTAL = 64, 128, 128, 16
ONLY_CUBE = f"""#include "{MATMUL}"
__global__ __cube__ void matmul(__gm__ half* a, __gm__ half* b, __gm__ float* c) {{
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer(a);
    bGm.SetGlobalBuffer(b);
    cGm.SetGlobalBuffer(c);
    Multiply(cGm[GetBlockIdx() * M * N], aGm[GetBlockIdx() * M * K], bGm);
}}
"""
LED_BY_VALUES = """__global__ __vector__ void follow(__gm__ int32_t* steps, int count) {
    GlobalTensor<int32_t> stepsGm;
    stepsGm.SetGlobalBuffer(steps);
    TPipe pipe;
    TQue<TPosition::VECOUT, 3> queue;
    pipe.InitBuffer(queue, 3, 32 << GetBlockIdx());
    for (int i = 0; i < count; ++i) {
        if (stepsGm.GetValue(GetBlockIdx() * count + i) && queue.HasIdleBuffer()) {
            LocalTensor<float> own = queue.AllocTensor<float>();
            Duplicate(own, 1.0f, 8);
            queue.EnQue(own);
        } else if (queue.HasTensorInQue()) {
            LocalTensor<float> own = queue.DeQue<float>();
            queue.FreeTensor(own);
        }
    }
}
"""


def axpy(x, y, z, alpha, n, tile):
    x, y, z = map(asc.GlobalTensor, (x, y, z))
    pipe, in_x, in_y, out_z = asc.TPipe(), asc.TQue(P.VECIN, 1), asc.TQue(P.VECIN, 1), asc.TQue(P.VECOUT, 1)
    for queue in (in_x, in_y, out_z):
        pipe.init_buffer(queue, 2, 4 * tile)
    for start in range(asc.get_block_idx() * tile, n, asc.get_block_num() * tile):
        count = min(tile, n - start)
        burst = asc.DataCopyExtParams(1, 4 * count, 0, 0, 0)
        for queue, tensor in ((in_x, x), (in_y, y)):
            own = queue.alloc_tensor(asc.float32)
            asc.data_copy_pad(own, tensor[start:], burst, asc.DataCopyPadExtParams(asc.float32))
            queue.enque(own)
        a, b, c = in_x.deque(asc.float32), in_y.deque(asc.float32), out_z.alloc_tensor(asc.float32)
        asc.muls(c, a, alpha, count)
        asc.add(c, c, b, count)
        out_z.enque(c)
        in_x.free_tensor(a)
        in_y.free_tensor(b)
        c = out_z.deque(asc.float32)
        asc.data_copy_pad(z[start:], c, burst)
        out_z.free_tensor(c)


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def matmul(a, b, c):
    multiply(a, b, c)


def multiply(a, b, c):
    a_l1, b_l1 = asc.LocalTensor(asc.half, P.A1, 0, M * K), asc.LocalTensor(asc.half, P.B1, 2 * M * K, K * N)
    a_l0, b_l0 = asc.LocalTensor(asc.half, P.A2, 0, M * K), asc.LocalTensor(asc.half, P.B2, 0, K * N)
    sums, block = asc.LocalTensor(asc.float32, P.CO1, 0, M * N), asc.get_block_idx()
    asc.data_copy(a_l1, asc.GlobalTensor(a)[block * M * K :], asc.Nd2NzParams(1, M, K, 0, K, M, 1, 0))
    asc.data_copy(b_l1, asc.GlobalTensor(b), asc.Nd2NzParams(1, K, N, 0, N, K, 1, 0))
    sync(E.MTE2_MTE1)
    for row in range(0, M, FRACTAL):
        asc.load_data(a_l0[row * K :], a_l1[row * FRACTAL :], asc.LoadData2DParams(0, 8, 4, 0, 0, False))
    for row in range(0, K, FRACTAL):
        asc.load_data(b_l0[row * N :], b_l1[row * FRACTAL :], asc.LoadData2DParams(0, 8, 8, 0, 0, True))
    sync(E.MTE1_M)
    asc.mmad(sums, a_l0, b_l0, asc.MmadParams(M, N, K))
    sync(E.M_FIX)
    asc.fixpipe(asc.GlobalTensor(c)[block * M * N :], sums, asc.FixpipeParamsV220(N, M, M, N))


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def matmul_relu(a, b, c):
    if asc.ascend_is_aic():
        multiply(a, b, c)
        asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        return
    asc.cross_core_wait_flag(0)
    count = M // 2 * N
    own, rows = asc.GlobalTensor(c)[asc.get_block_idx() * count :], asc.LocalTensor(asc.float32, P.VECCALC, 0, count)
    asc.data_copy(rows, own, count)
    sync(E.MTE2_V)
    asc.relu(rows, rows, count)
    sync(E.V_MTE3)
    asc.data_copy(own, rows, count)


@pytest.fixture(scope="module")
def kernels():
    return {}


def assert_twins(cpp, python, *args, **options):
    theirs, ours = (ascsim.launch(each, *args, chip="910B1", engine="simpy", **options) for each in (python, cpp))
    assert_same_program(ours, theirs)
    assert_same_timeline(ours, theirs)
    assert (ours.duration_us, codes(ours)) == (theirs.duration_us, codes(theirs))
    return ours


@given(st.integers(1, 40_000), st.sampled_from([72, 1000, 4096, 8200]), st.integers(1, 5), st.booleans())
def test_a_vector_kernel_without_values(kernels, n, tile, blocks, auto_sync):
    kernel = kernels.get(AXPY) or kernels.setdefault(AXPY, ascsim.load_kernel(AXPY))
    args, tile = [floats(n), floats(n), floats(n), 2.5, n], max(tile, n // 400 * 8)
    result = assert_twins(kernel, axpy, *args, tile, block_dim=blocks, auto_sync=auto_sync, checks="all")
    assert ("ub-overflow" in codes(result)) == (tile == 8200)
    assert auto_sync or "race" in codes(result)


def test_a_vector_kernel_with_values():
    x, y = np.random.default_rng(0).random((2, 5001), np.float32)
    z, kernel = np.zeros_like(x), ascsim.load_kernel(AXPY, "axpy")
    assert not ascsim.launch(kernel, x, y, z, 2.5, 5001, 512, chip="910B1", block_dim=3).findings
    np.testing.assert_allclose(z, 2.5 * x.astype(np.float64) + y, rtol=1e-6)
    assert_twins(kernel, axpy, x, y, z, 2.5, 5001, 512, block_dim=3)


def test_queues_that_the_values_lead():
    def follow(steps, count):
        steps, queue = asc.GlobalTensor(steps), asc.TQue(P.VECOUT, 3)
        asc.TPipe().init_buffer(queue, 3, 32 << asc.get_block_idx())
        for i in range(count):
            if steps.get_value(asc.get_block_idx() * count + i) and queue.has_idle_buffer():
                own = queue.alloc_tensor(asc.float32)
                asc.duplicate(own, 1.0, 8)
                queue.enque(own)
            elif queue.has_tensor_in_que():
                queue.free_tensor(queue.deque(asc.float32))

    steps = np.random.default_rng(0).integers(0, 2, (3, 200), np.int32)
    assert_twins(ascsim.load_kernel(source(LED_BY_VALUES)), follow, steps, 200, block_dim=3)


@pytest.mark.parametrize("python", [matmul, matmul_relu])
def test_a_cube_kernel_and_a_mixed_one(python):
    kernel = ascsim.load_kernel(source(ONLY_CUBE, head="") if python is matmul else MATMUL, python.__name__)
    rng, c = np.random.default_rng(0), np.zeros((3 * M, N), np.float32)
    a, b = rng.standard_normal((3 * M, K)).astype(np.float16), rng.standard_normal((K, N)).astype(np.float16)
    assert not ascsim.launch(kernel, a, b, c, chip="910B1", block_dim=3).findings
    exact = a.astype(np.float64) @ b
    np.testing.assert_allclose(c, exact if python is matmul else np.maximum(exact, 0), atol=1e-4)
    assert_twins(kernel, python, a, b, c, block_dim=3)
    shapes = [ascsim.Placeholder(each.shape, each.dtype) for each in (a, b, c)]
    assert codes(assert_twins(kernel, python, *shapes, block_dim=4)) == ["out-of-bounds"]
