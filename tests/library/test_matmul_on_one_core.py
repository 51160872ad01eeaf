"""The Matmul object on the 310P, where it works through the UB that the kernel lends it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv
from tests.library.matmul_bench import GM, MDL, ND, NORM, NZ, as_nz, counts, launch, numbers, tiling_for
from tests.support import E, P, assert_same_timeline, sync
from tests.support.cpp import source

CHIP, BY_VECTOR = "310P3", adv.MatmulConfig(en_vec_nd2nz=True)
QUARTER = int(np.float32(0.25).view("u4"))


def product(tiling, config=NORM, formats=(ND, ND, ND), flips=(False, False), room=16384, scale=None, atomic=0):
    def kernel(a, b, c, bias=None, words=None):
        types = [
            adv.MatmulType(GM, *each)
            for each in zip(formats, (a.dtype, b.dtype, c.dtype), (*flips, False), strict=True)
        ]
        pipe, lent = asc.TPipe(), asc.TBuf()
        matmul = adv.Matmul(*types, adv.MatmulType(GM, ND, (bias or c).dtype), matmul_config=config)
        adv.register_matmul(pipe, None, matmul, tiling)
        if room:
            pipe.init_buffer(lent, room)
            matmul.set_local_workspace(lent.get(asc.uint8))
        matmul.set_tensor_a(a, flips[0])
        matmul.set_tensor_b(b, flips[1])
        if bias:
            matmul.set_bias(bias)
        if words:
            matmul.set_quant_vector(words)
        elif scale:
            matmul.set_quant_scalar(scale)
        matmul.iterate_all(c, atomic)
        matmul.end()

    return kernel


def run(kernel, *args, **options):
    return launch(kernel, *args, chip=CHIP, kernel_type=None, **options)


def roomy(array):
    """A load takes whole blocks."""
    return np.append(array, np.zeros(32, array.dtype))


@settings(max_examples=15)
@given(
    st.tuples(st.integers(1, 70), st.integers(8, 70), st.integers(1, 100)),
    st.sampled_from([("f2", "f4"), ("i1", "i4")]),
    st.sampled_from([NORM, MDL, BY_VECTOR]), st.tuples(*[st.sampled_from([ND, NZ])] * 3),
    st.tuples(*[st.booleans()] * 4),
)  # fmt: skip
def test_any_shape_and_layout(sizes, types, config, formats, switches):
    (m, n, k), (dtype, sums), (*flips, has_bias, auto_sync) = sizes, types, switches
    a, b, bias = (
        numbers((m, k), dtype),
        numbers((k, n), dtype, 1),
        numbers(n, "f2" if dtype == "f2" and k % 2 else sums, 2) * has_bias,
    )
    stored = [x.T.copy() if flip else x for x, flip in zip((a, b), flips, strict=True)]
    stored = [roomy(as_nz(x, 32 // x.itemsize) if form == NZ else x) for x, form in zip(stored, formats, strict=False)]
    wanted = a.astype(sums) @ b.astype(sums) + bias
    c = np.zeros_like(as_nz(wanted, 16) if formats[2] == NZ else wanted)
    tiling = tiling_for(m, n, k, is_bias=has_bias, step_k_a=2, step_k_b=2, depth_a1=4, depth_b1=4)
    run(product(tiling, config, formats, flips), *stored, c, roomy(bias) if has_bias else None, auto_sync=auto_sync)
    np.testing.assert_array_equal(
        c.transpose(1, 0, 2).reshape(c.shape[1], -1)[:m, :n] if formats[2] == NZ else c, wanted
    )


@pytest.mark.parametrize(("dtype", "n"), [("f2", 40), ("i1", 48), ("i1", 70)])
@pytest.mark.parametrize("by_column", [False, True])
def test_sums_are_scaled_on_their_way_to_ub(dtype, n, by_column):
    a, b, c = numbers((20, 32), "i1"), numbers((32, n), "i1", 1), np.zeros((20, n), dtype)
    scales = 2.0 ** -(np.arange(n) % 3) if by_column else np.full(n, 0.25)
    words = roomy(scales.astype("f4").view("u4").astype("u8") | np.uint64(1 << 46)) if by_column else None
    run(product(tiling_for(20, n, 32, (32, 64, 32)), scale=QUARTER), a, roomy(b), c, None, words)
    wanted = a.astype(int) @ b * scales
    np.testing.assert_array_equal(c, wanted if dtype == "f2" else np.rint(wanted).clip(-128, 127))


def test_operands_and_result_may_stay_in_ub():
    def kernel(a, b, c):
        pipe, lent, left, result = asc.TPipe(), asc.TBuf(), asc.TBuf(), asc.TBuf()
        types = [adv.MatmulType(*each) for each in ((P.VECOUT, ND, a.dtype), (GM, ND, b.dtype), (P.VECIN, ND, c.dtype))]
        matmul = adv.Matmul(*types)
        adv.register_matmul(pipe, None, matmul, tiling_for(32, 32, 32))
        for buffer in (lent, left, result):
            pipe.init_buffer(buffer, 4096)
        asc.data_copy(left.get(a.dtype), asc.GlobalTensor(a), 1024)
        matmul.set_local_workspace(lent.get(asc.uint8))
        matmul.set_tensor_a(left.get(a.dtype))
        matmul.set_tensor_b(b)
        for _ in matmul.iterate():
            matmul.get_tensor_c(result.get(c.dtype), en_sequential_write=True)
            asc.relu(result.get(c.dtype), result.get(c.dtype), 1024)
            sync(E.V_MTE3)
            asc.data_copy(asc.GlobalTensor(c), result.get(c.dtype), 1024)

    a, b, c = numbers((32, 32), "f2"), numbers((32, 32), "f2", 1), np.zeros((32, 32), "f4")
    run(kernel, a, b, c)
    np.testing.assert_array_equal(c, np.maximum(a @ b, 0))


def test_rows_are_copied_column_by_column_unless_the_vector_unit_is_asked_to_help():
    arrays = numbers((64, 64), "f2"), numbers((64, 64), "f2"), np.zeros((64, 64), "f2")
    tiling = tiling_for(64, 64, 64, (64, 64, 64))
    plain, helped = (run(product(tiling, config, room=32768), *arrays) for config in (NORM, BY_VECTOR))
    assert [counts(each, "AICORE")["data_copy"] for each in (plain, helped)] == [2 * 4 + 64, 2 * 2 + 64]
    timed = run(product(tiling, room=32768), *(ascsim.Placeholder(x.shape, x.dtype) for x in arrays))
    assert_same_timeline(plain, timed)


@pytest.mark.parametrize(
    ("n", "options", "words"),
    [
        (32, {"room": 0}, "needs 4,096 bytes of UB for a tile of C, and it was given none"),
        (32, {"room": 1024}, "and it has 1,024. Give SetLocalWorkspace"),
        (4, {}, "a C narrower than 32 bytes"),
        (20, {"atomic": 1}, "an atomic C in rows that are not whole blocks"),
        (32, {"formats": (ND, ND, asc.CubeFormat.COLUMN_MAJOR)}, "writes C as ND, ND_ALIGN or NZ"),
    ],
)
def test_what_cannot_be_done_is_named(n, options, words):
    with pytest.raises(ascsim.KernelError, match=words):
        run(
            product(tiling_for(32, n, 32), **options),
            numbers((32, 32), "f2"),
            numbers((33, n), "f2"),
            np.zeros((32, n), "f4"),
        )


def test_it_works_from_cpp():
    text = """#include "lib/matmul_intf.h"
template <class T> using InGm = MatmulType<TPosition::GM, CubeFormat::ND, T>;
__global__ __aicore__ void product(__gm__ half* a, __gm__ half* b, __gm__ float* c) {
    TCubeTiling tiling{};
    tiling.M = tiling.N = tiling.Ka = tiling.Kb = tiling.singleCoreM = tiling.singleCoreN = tiling.singleCoreK = 48;
    tiling.baseM = tiling.baseN = tiling.baseK = 32;
    tiling.stepM = tiling.stepN = 1;
    tiling.depthA1 = tiling.depthB1 = 2;
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer(a);
    bGm.SetGlobalBuffer(b);
    cGm.SetGlobalBuffer(c);
    TPipe pipe;
    Matmul<InGm<half>, InGm<half>, InGm<float>> matmul;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), matmul, &tiling);
    TBuf<> lent;
    pipe.InitBuffer(lent, 4096);
    matmul.SetLocalWorkspace(lent.Get<uint8_t>());
    matmul.SetTensorA(aGm);
    matmul.SetTensorB(bGm);
    matmul.IterateAll(cGm);
    matmul.End();
}
"""
    a, b, c = numbers((48, 48), "f2"), numbers((48, 48), "f2", 1), np.zeros((48, 48), "f4")
    run(ascsim.load_kernel(source(text)), a, b, c)
    np.testing.assert_array_equal(c, a @ b)
