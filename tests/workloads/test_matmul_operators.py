"""A matmul that is left to default stands for the vendor's operator."""

import pytest

import ascsim
from ascsim.hardware.estimates import estimates
from ascsim.runs.stages import host_launch
from tests.support import PAPER, grouped, matmul
from tests.workloads.test_matmul import assert_right

OWN_LOOP = {"pipeline": "pingpong", "l1_buffers": 2, "l0_buffers": 2}


def defaults(table, *keys):
    mapping = host_launch(ascsim.Scenario.from_dict(table), 10**12).mapping
    return [mapping.get(key) for key in keys]


# From the unit tests of MatMulV3's tiling (ops-nn), on 24 cores with 192 MiB of L2.
@pytest.mark.parametrize(
    ("shape", "layout", "expected"),
    [
        ((8192, 8192, 8192), {"trans_b": True}, [128, 256, 64, 512, 256, (8, 16), "none"]),
        ((1024, 768, 256), {"trans_a": True}, [256, 128, 64, 256, 512, (4, 6), "none"]),
        ((10832, 1408, 4224), {"trans_a": True, "trans_b": True}, [256, 128, 64, 256, 512, (15, 11), "a"]),
        ((16384, 1709, 5121), {}, [128, 256, 64, 512, 256, (26, 7), "both"]),
    ],
)
def test_the_tilings_of_mat_mul_v3(shape, layout, expected):
    table = matmul(**dict(zip("mnk", shape, strict=True)), **layout)
    assert defaults(table, "base_m", "base_n", "base_k", "k_l1_a", "k_l1_b", "window", "to_nz") == expected


@pytest.mark.parametrize(("shape", "window"), [((4096, 4096, 1024), (32, 16)), ((4096, 1024, 6144), (11, 4))])
def test_only_a_problem_too_large_for_l2_is_cut_into_windows(shape, window):
    """As MatMulV3's host chose when it was run for this chip."""
    assert defaults(matmul("910B4", **dict(zip("mnk", shape, strict=True))), "window") == [window]


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ({"m": 16, "n": 160}, [128, True, True]),
        ({"m": 4096, "n": 4096}, [64, False, True]),
        ({"m": 4096, "n": 4096, "dtype": "int8", "dequant": "per_channel"}, [128, True, True]),
        ({"m": 4096, "n": 4096, "dtype": "int8", "dequant": "per_token"}, [128, True, False]),
    ],
)
def test_each_operator_has_its_own_loop_over_k(problem, expected):
    assert defaults(matmul("910B3", k=6144, trans_b=True, **problem), "base_k", "shuffle_k", "unit_flag") == expected


@pytest.mark.parametrize(("mapping", "bypass"), [({}, "auto"), (OWN_LOOP, False)])
def test_only_the_grouped_operator_hints_l2(mapping, bypass):
    assert defaults(grouped(mapping=mapping, group_list=[8, 8], n=64, k=64), "l2_bypass") == [bypass]


@pytest.mark.parametrize("library", [False, True])
def test_the_310ps_matmul_starts_the_framework_only_for_the_library(library):
    program = ascsim.plan(matmul("310P3", {"library": library}, m=2, n=64, k=64)).program
    assert program.starts_framework.any() == library


@pytest.mark.parametrize(("chip", "base_m"), [("910B1", 96), ("910B3", 128)])
def test_lower_tiles_fill_the_last_round_on_24_cores(chip, base_m):
    """32 tiles take two rounds, which have room for 12 bands of 4."""
    assert defaults(matmul(chip, m=1024, n=1024, k=1024), "base_m") == [base_m]


def test_windows_snake_and_are_walked_along_diagonals():
    mapping = {"cores": 1, "base_m": 16, "base_n": 16, "window": [2, 2]}
    (tiles,) = ascsim.plan(matmul(mapping=mapping, m=48, n=48, k=16)).schedule
    order = [(tile.m_offset // 16, tile.n_offset // 16) for tile in tiles]
    assert order == [(0, 0), (1, 1), (0, 1), (1, 0), (0, 2), (1, 2), (2, 2), (2, 0), (2, 1)]


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ({"m": 8, "n": 7168, "out_dtype": "bf16"}, [384, 1, 2, "auto"]),
        ({"m": 8, "n": 7168, "bias": True}, [256, 0, None, "auto"]),
        ({"m": 4096, "n": 7168, "dequant": "per_token"}, [256, 2, 2, "auto"]),  # 896 tiles
        ({"m": 2048, "n": 7168, "dequant": "per_token"}, [256, 1, 2, "auto"]),
    ],
)
def test_the_choices_of_quant_batch_matmul_v3(problem, expected):
    table = matmul("910B3", **{"k": 256, "dtype": "int8", "format_b": "NZ", "dequant": "per_channel"} | problem)
    assert defaults(table, "base_n", "aiv_per_aic", "workspace_slots", "l2_bypass") == expected


@pytest.mark.parametrize(("k", "bypass"), [(1024, False), (16384, "auto")])
def test_the_950s_grouped_tile_is_fixed(k, bypass):
    table = grouped("950PR", group_list=[100] * 4, n=1024, k=k)
    assert defaults(table, "base_m", "base_n", "base_k", "k_l1_a", "l2_bypass") == [256, 256, 64, 256, bypass]


@pytest.mark.parametrize("mapping", [{"l0c_buffers": 2}, {"k_l1_a": 256}])
def test_the_950s_grouped_tile_gives_way_to_buffers_that_would_not_fit_beside_it(mapping):
    assert not ascsim.plan(grouped("950PR", mapping, group_list=[140, 1], n=64, k=64, dtype="fp32")).errors


@pytest.mark.parametrize(
    ("table", "to_nz"),
    [
        (matmul(mapping={"cores": 2}, m=300, n=330, k=1100), "both"),
        (matmul(mapping={"cores": 2}, m=301, n=48, k=141, trans_a=True, dtype="bf16", bias=True), "a"),
        (matmul("950PR", {"to_nz": "both", "cores": 1}, m=31, n=1, k=141, format_a="NZ"), "both"),
        (matmul(m=8, n=256, k=141, trans_b=True), "none"),  # whose weights are read once
        (matmul(mapping=OWN_LOOP, m=300, n=70, k=141), "none"),
    ],
)
def test_awkward_operands_are_first_rewritten_as_nz(table, to_nz):
    assert defaults(table, "to_nz") == [to_nz]
    assert_right(table)


def test_rewriting_moves_each_operand_once():
    tile = {"base_m": 304, "base_n": 48, "base_k": 16, "cores": 1}
    plain, rewritten = (
        ascsim.run(matmul(mapping=tile | {"to_nz": each}, m=304, n=48, k=144)).timeline.traffic.read_bytes
        for each in ("none", "both")
    )
    assert rewritten == 2 * plain == 2 * (304 + 48) * 144 * 2


def test_cores_that_wait_for_each_other_must_all_run():
    assert defaults(matmul(mapping={"cores": 30}, k=141), "to_nz") == ["none"]
    with pytest.raises(ascsim.ScenarioError, match=r"mapping\.cores: with to_nz .* at most the 24"):
        ascsim.plan(matmul(mapping={"cores": 30, "to_nz": "a"}))


@pytest.mark.parametrize(
    ("table", "library"),
    [
        (matmul(), True),
        (matmul(mapping={"pipeline": "preload", "base_m": 64}), True),
        (matmul(mapping=OWN_LOOP), False),
        (matmul("310P3"), False),
        (grouped("310P3"), True),
    ],
)
def test_a_filled_in_mapping_stays_the_same_kind_of_kernel(table, library):
    first = ascsim.run(table)
    assert first.plan.mapping["library"] is library
    assert ascsim.run(table | {"mapping": first.plan.mapping}).duration_us == first.duration_us


def test_the_librarys_scalar_work():
    """Eight steps, two strips each of A and B, and one cycle to start the framework."""
    mapping = {"base_m": 64, "base_n": 64, "base_k": 64, "k_l1_a": 256, "k_l1_b": 256}
    own, library = (
        ascsim.run(matmul(PAPER, mapping | {"library": each}, m=64, n=64, k=512)).summary.pipes()["scalar_us"]
        for each in (False, True)
    )
    ops = estimates("matmul")
    expected = 8 * (ops["library_step"] - ops["plain_step"]) + 4 * ops["library_load"] + 1
    assert 1000 * (library - own) == pytest.approx(expected)


def test_the_tuner_cannot_gain_by_leaving_the_library():
    table = matmul(mapping={"l1_buffers": 2, "l0_buffers": 2}, m=16, n=16, k=2048)
    best = ascsim.tune(table, vary={"mapping.pipeline": ["pingpong", "preload"]}, jobs=1).to_dict()["best"]
    assert (best["mapping"]["library"], best["changes"]) == (True, {})
