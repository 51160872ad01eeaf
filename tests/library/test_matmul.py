"""The Matmul object from Python, against NumPy in FP64, and against counts worked out on paper."""

from collections import Counter

import ml_dtypes
import numpy as np
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv
from tests.support.cpp import assert_same_program

A2, A5 = "910B3", "950PR"
GM, ND, NZ = asc.TPosition.GM, asc.CubeFormat.ND, asc.CubeFormat.NZ
NORM, MDL = adv.MatmulConfig(), adv.get_mdl_config()
CUBE, MIXED = asc.KernelType.AIC_ONLY, asc.KernelType.MIX_AIC_1_2
WORKSPACE = np.zeros(16 << 20, np.uint8)


def tiling_for(m, n, k, base=(32, 32, 32), **fields):
    sizes = {"m": m, "n": n, "k_a": k, "k_b": k, "single_core_m": m, "single_core_n": n, "single_core_k": k}
    usual = dict.fromkeys(["step_m", "step_n", "step_k_a", "step_k_b", "db_l0c"], 1)
    usual |= dict.fromkeys(["depth_a1", "depth_b1", "db_l0a", "db_l0b"], 2)
    return adv.TCubeTiling(**sizes | usual | dict(zip(["base_m", "base_n", "base_k"], base, strict=True)) | fields)


def numbers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def as_nz(matrix, width, rows=16):
    padded = np.pad(matrix, [(0, -size % unit) for size, unit in zip(matrix.shape, (rows, width), strict=True)])
    return padded.reshape(len(padded), -1, width).transpose(1, 0, 2).copy()


def in_gm(*tensors):
    return [adv.MatmulType(GM, ND, each.dtype) for each in tensors]


def launch(kernel, *args, chip=A2, kernel_type=CUBE, findings=(), **options):
    result = ascsim.launch(kernel, *args, chip=chip, kernel_type=kernel_type, engine="simpy", **options)
    assert [each.code for each in result.findings] == list(findings), [each.message for each in result.findings]
    return result


def counts(result, kind="AIC"):
    program = result.plan.program
    rows = (number for core in program.cores if core.kind == kind for number in core.ids)
    return Counter(program.instructions[number].op.name for number in rows)


def whole_product(tiling, config=NORM, formats=(ND, ND, ND), flips=(False, False)):
    def kernel(a, b, c, bias=None):
        types = [
            adv.MatmulType(GM, *each)
            for each in zip(formats, (a.dtype, b.dtype, c.dtype), (*flips, False), strict=True)
        ]
        matmul = adv.Matmul(*types, *in_gm(bias or c), matmul_config=config)
        adv.register_matmul(asc.TPipe(), None, matmul, tiling)
        if asc.get_sub_block_idx() == 0:
            matmul.set_tensor_a(a, flips[0])
            matmul.set_tensor_b(b, flips[1])
            if tiling.is_bias:
                matmul.set_bias(bias)
            matmul.iterate_all(c)
            matmul.end()

    return kernel


@st.composite
def products(draw):
    dtype = draw(st.sampled_from([np.float16, ml_dtypes.bfloat16, np.float32, np.int8]))
    width, small, pick = 32 // np.dtype(dtype).itemsize, st.integers(1, 3), lambda *each: draw(st.sampled_from(each))
    formats = pick(ND, NZ), pick(ND, NZ), ND
    unit = max(16, width) if NZ in formats else 16
    base = unit * draw(small), unit * draw(small), max(16, width) * draw(st.integers(1, 2))
    steps = dict(zip(["step_m", "step_n", "step_k_a", "step_k_b"], (draw(small) for _ in range(4)), strict=True))
    config = evolve(pick(NORM, MDL), en_unit_flag=draw(st.booleans()), enable_kdim_reorder_load=draw(st.booleans()))
    depths = {"depth_a1": draw(st.integers(1, 9)), "depth_b1": draw(st.integers(1, 9))}
    switches = {"is_bias": pick(0, 1), "iterate_order": pick(0, 1), "db_l0a": pick(1, 2), "db_l0c": pick(1, 2)}
    tiling = tiling_for(*(draw(st.integers(1, 100)) for _ in "mnk"), base, **steps, **depths, **switches)
    return dtype, tiling, config, formats, (draw(st.booleans()), draw(st.booleans())), pick(A2, A5), pick(CUBE, MIXED)


@settings(max_examples=40)
@given(products())
def test_any_tiling_gives_the_product_with_no_finding(case):
    dtype, tiling, config, formats, flips, chip, kernel_type = case
    a, b = numbers((tiling.m, tiling.k_a), dtype, 1), numbers((tiling.k_a, tiling.n), dtype, 2)
    sums = np.int32 if dtype is np.int8 else np.float32
    bias, c = numbers(tiling.n, sums, 3), np.zeros((tiling.m, tiling.n), sums)
    stored = [np.ascontiguousarray(each.T if flip else each) for each, flip in zip((a, b), flips, strict=True)]
    stored = [as_nz(x, 32 // x.itemsize) if form == NZ else x for x, form in zip(stored, formats, strict=False)]
    kernel, options = whole_product(tiling, config, formats, flips), {"chip": chip, "kernel_type": kernel_type}
    with_values = launch(kernel, *stored, c, bias, **options)
    assert (c == a.astype(np.float64) @ b.astype(np.float64) + bias * tiling.is_bias).all()
    shapes = [ascsim.Placeholder(each.shape, each.dtype) for each in (*stored, c, bias)]
    assert_same_program(launch(kernel, *shapes, checks="cheap", **options), with_values)
