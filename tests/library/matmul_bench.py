"""What the tests of the Matmul object share: tilings, operands whose products are exact, and a plain kernel."""

from collections import Counter

import numpy as np

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv

A2, A5 = "910B3", "950PR"
GM, ND, NZ = asc.TPosition.GM, asc.CubeFormat.ND, asc.CubeFormat.NZ
NORM, MDL = adv.MatmulConfig(), adv.get_mdl_config()
CUBE, MIXED = asc.KernelType.AIC_ONLY, asc.KernelType.MIX_AIC_1_2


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
