"""The normalisations against FP64, each in just the scratch that the host asks for."""

import numpy as np
import pytest

from ascsim.lang import adv
from ascsim.lang.tracer import here
from ascsim.library.matrix import Matrix
from ascsim.library.norms import gradients, layer, tiling, welford
from ascsim.library.norms.in_registers import Affine
from ascsim.library.routine import Room
from tests.support.benches import A2, V310, V950, assert_only
from tests.support.routines import assert_close, compute, launch, normal, padded

EPSILON = 0.125
DTYPES = pytest.mark.parametrize("dtype", ["f4", "f2"])
CASES = pytest.mark.parametrize(
    ("shape", "chip", "least"),
    [
        ((5, 48), A2, False),
        ((11, 208), A2, False),
        ((3, 128), A2, True),
        ((260, 16), V950, True),
        ((3, 80), V310, True),
    ],
    ids=str,
)


def operands(shape, dtype):
    x, gamma, beta = (normal(rows, shape[1], dtype=dtype, seed=seed) + 1 for seed, rows in enumerate((shape[0], 1, 1)))
    arrays = {"x": padded(x), "y": padded(0 * x), "gamma": padded(gamma), "beta": padded(beta)}
    return arrays, x.astype("f8"), gamma, beta


def room(t):
    return Room(t.tmp.ref, t.tmp.get_length())


def check_rms(shape, dtype, chip=A2, least=False, basic=False):
    arrays, x, gamma, _ = operands(shape, dtype)
    rows = tiling.Rows(1, *arrays["x"].shape, shape[1], gamma.itemsize)
    nbytes = tiling.rms_scratch(rows, basic)[least]
    planned = tiling.rms_tiling(rows, nbytes, basic)
    left = compute(lambda t: adv.rmsnorm(t.y, t.x, t.gamma, EPSILON, planned, t.tmp, basic), nbytes, chip, **arrays)
    assert_close(left.y[:, : shape[1]], x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * gamma)


@DTYPES
@CASES
def test_rms_norm(shape, chip, least, dtype):
    check_rms((shape[0], shape[1] - 3), dtype, chip, least)


@DTYPES
@pytest.mark.parametrize("shape", [(8, 64), (16, 192)], ids=str)
def test_rms_norm_in_a_basic_block(shape, dtype):
    check_rms(shape, dtype, basic=True)


def standardised(x, gamma, beta):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + EPSILON) * gamma + beta


@DTYPES
@CASES
def test_layer_norm_with_variances(shape, chip, least, dtype):
    arrays, x, gamma, beta = operands(shape, dtype)
    rows = tiling.Rows(1, *shape, shape[1], gamma.itemsize)
    nbytes = tiling.layer_scratch(rows, least)[least]

    def body(t):
        outputs, src = layer.Outputs(t.y.ref, t.mean.ref, t.variance.ref), Matrix(t.x.ref, *shape, shape[1])
        split, affine = tiling.layer_split(rows, nbytes, least), Affine(t.gamma.ref, t.beta.ref)
        layer.layer_norm(here(), outputs, src, affine, EPSILON, split, least, room(t))

    left = compute(body, nbytes, chip, **arrays, mean=np.zeros(len(x), dtype), variance=np.zeros(len(x), dtype))
    for found, wanted in ((left.y, standardised(x, gamma, beta)), (left.mean, x.mean(1)), (left.variance, x.var(1))):
        assert_close(found, wanted)


@DTYPES
@CASES
def test_layer_norm_with_reciprocal_deviations(shape, chip, least, dtype):
    shape = shape[0], shape[1] - 3
    arrays, x, gamma, beta = operands(shape, dtype)
    nbytes = tiling.separate_scratch(*arrays["x"].shape, gamma.itemsize)[least]

    def body(t):
        adv.layer_norm(t.y, t.mean, t.rstd, t.x, t.gamma, t.beta, EPSILON, shape, t.tmp)

    left = compute(body, nbytes, chip, **arrays, mean=np.zeros(len(x), "f4"), rstd=np.zeros(len(x), "f4"))
    assert_close(left.y[:, : shape[1]], standardised(x, gamma, beta))
    assert_close(np.stack([left.mean, left.rstd]), [x.mean(1), (x.var(1) + EPSILON) ** -0.5])


@pytest.mark.parametrize("chip", [A2, V950])
def test_normalize_takes_its_statistics_and_can_do_without_gamma(chip):
    arrays, x, _, beta = operands((3, 20), "f2")

    def body(t):
        adv.normalize(t.y, t.rstd, t.mean, t.variance, t.x, None, t.beta, 1, (3, 20), t.tmp)

    given = {"mean": np.float32([1, 2, 3]), "variance": np.float32([0, 3, 15]), "rstd": np.zeros(3, "f4")}
    left = compute(body, tiling.normalize_scratch(3, 32, 2)[1], chip, **arrays, **given)
    assert_close(left.y[:, :20], (x - [[1], [2], [3]]) / [[1], [2], [4]] + beta)
    assert left.rstd.tolist() == [1, 0.5, 0.25]


@DTYPES
def test_deep_norm(dtype):
    (arrays, x, gamma, beta), added = operands((5, 80), dtype), normal(5, 80, dtype=dtype, seed=9)

    def body(t):
        outputs, affine = layer.Outputs(t.y.ref, t.mean.ref, t.variance.ref), Affine(t.gamma.ref, t.beta.ref)
        layer.deep_norm(here(), outputs, Matrix(t.x.ref, 5, 80, 80), t.added.ref, 0.5, affine, EPSILON)

    left = compute(body, **arrays, added=added, mean=np.zeros(5, dtype), variance=np.zeros(5, dtype))
    assert_close(left.y, standardised(x / 2 + added, gamma, beta))


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize(("dtype", "reuses", "chip"), [("f4", True, A2), ("f2", False, A2), ("f4", False, V950)])
def test_welford_finds_the_mean_and_variance_of_two_and_a_half_rows(dtype, reuses, chip, counted):
    x = normal(3, 160, dtype=dtype) + 2

    def body(t):
        so_far = welford.Moments(t.means.ref, t.squares.ref)
        for row, lanes in enumerate((160, 160, 80)):
            how = welford.Updating(160, lanes, True, reuses)
            welford.update(here(), so_far, so_far, t.x[160 * row :].ref, 1 / (row + 1), how, room(t))
        merger = welford.Merger(3, 160, 3, 80, 2, 80, 1 / 160, 1 / 400, 1 / 400)
        welford.finalize(
            here(), welford.Moments(t.mean.ref, t.variance.ref), so_far, t.counts.ref if counted else None, merger
        )

    zeros = {
        name: np.zeros(size, "f4") for name, size in (("means", 160), ("squares", 160), ("mean", 8), ("variance", 8))
    }
    left = compute(body, 768, chip, x=x, counts=np.int32([3, 2]).repeat(80), **zeros)
    samples = x.ravel()[:400].astype("f8")
    assert_close(np.float32([left.mean[0], left.variance[0]]), [samples.mean(), samples.var()])


def test_too_little_scratch_is_named():
    arrays, *_ = operands((4, 64), "f4")
    left = launch(lambda t: adv.rmsnorm(t.y, t.x, t.gamma, 1, None, t.tmp, shape=(4, 64)), 256, **arrays)
    assert_only(left, "field-range", "RmsNorm", "tiling")


def test_the_hosts_figures_on_paper():
    rows = tiling.Rows(2, 10, 64, 60, 2)
    assert tiling.rms_scratch(rows, False) == (4 * (20 * 128 + 32), 4 * 136)
    assert tiling.rms_tiling(rows, 4 * 1000, False) == (2, 10, 64, 60, 1 / 60, 448, 7, 8, 2, 896, 384, 6)
    assert tiling.layer_scratch(rows, False) == (4 * (3 * 1280 + 48), 4 * (3 * 64 + 48))
    assert tiling.separate_tiling_on_950(200)[3:6] == (128, 1 / 256, 256 / 200)


@DTYPES
@pytest.mark.parametrize(("chip", "columns"), [(A2, 48), (V950, 45)])
def test_the_gradients_of_layer_norm(chip, columns, dtype):
    arrays, x, gamma, _ = operands((5, columns), dtype)
    dy, mean, variance = normal(5, columns, dtype=dtype, seed=9), x.mean(1).astype(dtype), x.var(1).astype(dtype)
    rows = tiling.Rows(1, 5, 48, columns, gamma.itemsize)
    nbytes = tiling.grad_beta_scratch(rows)[1]
    split = tiling.grad_beta_tiling(rows, nbytes)[14]

    def body(t):
        slope, forward = (
            Matrix(t.dy.ref, 5, columns, 48),
            gradients.Forward(t.x.ref, t.var.ref, t.mean.ref, t.gamma.ref),
        )
        gradients.of_input(here(), t.dx.ref, t.y.ref, slope, forward, EPSILON)
        gradients.of_affine(here(), (t.gamma.ref, t.beta.ref), t.y.ref, slope, split, False, room(t))

    left = compute(body, nbytes, chip, **arrays, dy=padded(dy), dx=padded(0 * dy), mean=mean, var=variance)

    def loss(x):
        return ((x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + EPSILON) * gamma * dy).sum(1)

    slopes = np.transpose([(loss(x + step) - loss(x - step)) / 2e-6 for step in 1e-6 * np.eye(columns)])
    assert_close(left.dx[:, :columns], slopes)
    assert_close(left.gamma[0, :columns], (left.y[:, :columns].astype("f8") * dy).sum(0))
    assert_close(left.beta[0, :columns], dy.astype("f8").sum(0))
