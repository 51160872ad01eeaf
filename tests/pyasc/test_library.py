"""`asc.adv` and `asc.lib.host`."""

import pytest

from tests.support.pyasc import findings, kernel, passed

TILING = """
    import asc.lib.host as host

    rng = np.random.default_rng(0)
    a, b = (rng.integers(-4, 4, shape).astype("f2") for shape in ((64, 32), (32, 32)))
    c, workspace = np.zeros((64, 32), "f4"), np.zeros(16 << 20, "u1")
    tiler, tiling = host.MultiCoreMatmulTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, data_type=host.DataType.DT_FLOAT16, is_trans=False)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_shape(64, 32, 32)
    tiler.set_fix_split(16, 32)
    assert tiler.get_tiling(tiling) == 0 and tiling.base_m == 16

    def declared(config=None):
        types = [asc.adv.MatmulType(P.GM, asc.CubeFormat.ND, dtype) for dtype in (asc.half, asc.half, asc.float32)]
        return asc.adv.Matmul(*types, matmul_config=config)
"""
PRODUCT = """
    if asc.ascend_is_aic() if {cube_only} else True:
        pipe, matmul = asc.TPipe(), declared({config})
        asc.adv.register_matmul(pipe, workspace, matmul, tiling)
        if asc.get_block_idx() == 0:
            matmul.set_tensor_a(gm(a))
            matmul.set_tensor_b(gm(b))
            with matmul.iterate() as count:
                matmul.get_tensor_c(gm(c))
                asc.printf("%d/%d ", count / 2, asc.get_task_ratio())
            matmul.end()
"""
NAMES = "a, b, c, tiling, workspace"


@pytest.mark.parametrize(("cube_only", "config"), [(False, ""), (True, "asc.adv.get_mdl_config(False, False, 0)")])
def test_a_matmul_sets_the_kernel_s_type_and_its_with_is_a_loop(cube_only, config):
    launch = kernel(PRODUCT.format(cube_only=cube_only, config=config), NAMES, NAMES, f"matmul_cube_only={cube_only}")
    report = passed(TILING, launch, "np.testing.assert_array_equal(c, a.astype('f8') @ b)")
    assert report["stdout"].split() == [f"{half}/{1 if cube_only else 2}" for half in (0, 0, 1, 1)]
    assert not findings(report)


def test_a_tiling_that_cannot_be_found_returns_minus_one_and_says_why():
    report = passed(TILING, "tiler.set_buffer_space(l0_c_size=64)\nassert tiler.get_tiling(tiling) == -1")
    assert "L0C" in report["warnings"][0]


def test_a_routine_takes_a_script_s_tensors():
    body = """
        a, b = asc.LocalTensorAuto(x.dtype, 64), asc.LocalTensorAuto(x.dtype, 64)
        asc.data_copy(a, gm(x), 64)
        asc.adv.tanh(b, a, count=count)
        asc.data_copy(gm(z), b, 64)
    """
    data = "x, z, count = np.linspace(-2, 2, 64, dtype='f4'), np.zeros(64, 'f4'), 64"
    check = "np.testing.assert_allclose(z, np.tanh(x), atol=1e-5)"
    assert not findings(passed(data, kernel(body, "x, z, count", "x, z, count"), check))


ROWS = """
    x, z = np.random.default_rng(0).normal(size=(4, 64)).astype("f4"), np.zeros((4, 64), "f4")
    sizes = dict(h_length=64, original_h_length=64, main_bs_length=4, main_bs_length_align=8, main_bsh_length=256)
    tiling = asc.adv.RmsNormTiling(b_length=1, s_length=4, reciprocal_of_h_length=1 / 64, loop_round=1, **sizes)
"""
SOFTMAX = """
        a.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, (2, 2, 64))))
        sums, maxima = asc.LocalTensorAuto(x.dtype, 32), asc.LocalTensorAuto(x.dtype, 32)
        asc.adv.softmax(b, sums, maxima, a, asc.adv.SoftmaxTiling())"""


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (SOFTMAX, "np.exp(x) / np.exp(x).sum(1, keepdims=True)"),
        ("asc.adv.rmsnorm(b, a, a, 0.5, tiling)", "x * x[0] / np.sqrt((x * x).mean(1, keepdims=True) + 0.5)"),
    ],
    ids=["softmax", "rmsnorm"],
)
def test_a_routine_on_rows_takes_its_shape_as_in_pyasc(call, expected):
    body = f"""
        a, b = asc.LocalTensorAuto(x.dtype, 256), asc.LocalTensorAuto(x.dtype, 256)
        asc.data_copy(a, gm(x), 256)
        {call}
        asc.data_copy(gm(z), b, 256)
    """
    check = f"np.testing.assert_allclose(z, {expected}, rtol=1e-5)"
    assert not findings(passed(ROWS, kernel(body, "x, z, tiling", "x, z, tiling"), check))
