"""The Matmul object from C++. tests/library/test_matmul.py has its tilings, which are the same in both languages."""

import re
from functools import cache

import numpy as np
import pytest

import ascsim
from ascsim.base.errors import BuildError
from tests.support.cpp import KERNELS, assert_same_program, source

SOURCE = KERNELS / "matmul.cpp"
NAMES = re.findall(r"\w+", SOURCE.read_text().partition("Tensors&) =")[2].partition("}")[0])
RANDOM = np.random.default_rng(0)
A, B, BIAS = (RANDOM.integers(-4, 5, shape) for shape in ((48, 80), (80, 64), 64))
SCALES = 2.0 ** RANDOM.integers(-3, 1, 64)


@cache
def kernel():
    return ascsim.load_kernel(SOURCE)


def run(name, chip="910B1", timing_only=False):
    if name == "quantised":
        words = SCALES.astype(np.float32).view(np.uint32).astype(np.uint64)
        tensors = A.astype(np.int8), B.astype(np.int8), words, np.zeros((48, 64), np.float16)
    else:
        c = np.zeros((32 if name == "ahead" else 48, 64), np.float32)
        tensors = A.astype(np.float16), B.astype(np.float16), BIAS.astype(np.float32), c
    tensors = *tensors, np.zeros((16 << 20) + 8192, np.uint8)
    given = [ascsim.Placeholder(each.shape, each.dtype) for each in tensors] if timing_only else tensors
    return ascsim.launch(kernel(), *given, NAMES.index(name), chip=chip, engine="simpy"), tensors[3]


WANTED = {
    "served": 3 * A @ B + BIAS,
    "ahead": np.concatenate(np.split(A[:32] @ B, 2, axis=1)).reshape(32, 64),
    "batched": 2 * A @ B,
    "quantised": A @ B * SCALES,
    "through_tscm": A @ B,
    "called_back": A @ B,
}


@pytest.mark.parametrize("name", WANTED)
def test_a_case_gives_its_values_and_the_same_program_without_them(name):
    result, c = run(name)
    assert [each.message for each in result.findings] == []
    assert (c == WANTED[name]).all()
    assert_same_program(run(name, timing_only=True)[0], result)


@pytest.mark.parametrize(
    ("name", "chip", "error", "words"),
    [
        ("unregistered", "910B1", ascsim.KernelError, "nothing serves it. Call REGIST_MATMUL_OBJ"),
        ("sparse", "910B1", BuildError, "Matmul with SparseMatmulType"),
        ("own_module", "910B1", BuildError, "Matmul with this MatmulPolicy"),
    ],
)
def test_what_cannot_run_is_an_error(name, chip, error, words):
    with pytest.raises(error, match=words):
        run(name, chip)


def test_a_build_may_say_which_parameter_is_the_workspace():
    text = """extern "C" __global__ __aicore__ void run(__gm__ int64_t* z, GM_ADDR workspace, GM_ADDR tiling) {
        z[0] = workspace - GetSysWorkSpacePtr();
    }"""
    marked = ascsim.load_kernel(source(text), defines={"HAVE_WORKSPACE": 1, "HAVE_TILING": 1})
    z = np.zeros(1, np.int64)
    ascsim.launch(marked, z, np.zeros(8), np.zeros(8), chip="910B1", engine="simpy")
    assert z[0] == 16 << 20
