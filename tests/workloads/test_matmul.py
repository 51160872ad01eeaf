import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import ascsim
from tests.support import codes, example, grouped, matmul, message

SCHEDULERS = ["swat", "diagonal", "windows", "row_major", "column_major", "swizzle", "blocked", "longest_first"]
TYPES = [("910B1", t) for t in ("fp16", "bf16", "fp32", "int8")] + [
    ("950PR", t) for t in ("bf16", "int8", "mxfp8", "mxfp4")
]


def assert_right(table):
    result = ascsim.run(table, verify=True)
    assert result.verification.passed
    assert result.findings == ()


@pytest.mark.parametrize(("chip", "dtype"), TYPES)
@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_every_type_under_every_scheduler(chip, dtype, scheduler):
    assert_right(grouped(chip, {"scheduler": scheduler, "cores": 5, "base_m": 64, "base_n": 128}, dtype=dtype))


@given(
    st.sampled_from(TYPES), st.tuples(*[st.integers(1, 300)] * 3), st.tuples(*[st.booleans()] * 6),
    st.sampled_from(["pingpong", "preload", "preload_async"]), st.integers(1, 3),
)  # fmt: skip
def test_any_layout_and_pipeline(kind, sizes, switches, pipeline, buffers):
    (chip, dtype), (trans_a, trans_b, nz, bias, unit_flag, shuffle_k) = kind, switches
    m, n, k = (2 * size if dtype == "mxfp4" else size for size in sizes)
    mapping = {"pipeline": pipeline, "unit_flag": unit_flag, "shuffle_k": shuffle_k, "l1_buffers": buffers, "cores": 2}
    layout = {"trans_a": trans_a, "trans_b": trans_b, "format_b": "NZ" if nz else "ND", "bias": bias}
    assume(not (dtype.startswith("mx") and buffers == 3))  # a third slot may not fit its bank
    assert_right(
        matmul(chip, mapping | {"base_m": 64, "base_n": 64, "base_k": 64}, m=m, n=n, k=k, dtype=dtype, **layout)
    )


@pytest.mark.parametrize("chip", ["910B1", "950PR"])
@pytest.mark.parametrize(
    ("mapping", "problem"),
    [
        ({}, {"group_list": [0, 0]}),
        ({}, {"group_list": [1, 1, 1]}),
        ({}, {"group_list": [70, 70, 200], "group_list_type": "cumsum"}),
        ({}, {"group_list": [[2, 70], [0, 9], [1, 0]], "group_list_type": "sparse"}),
        ({}, {"group_list": [100, 0, 64], "group_axis": "k", "m": 96, "k": None, "trans_a": True}),
        ({"aiv_per_aic": 1, "workspace_slots": 1}, {"dtype": "int8", "dequant": "per_channel", "bias": True}),
        ({"aiv_per_aic": 2, "cores": 2}, {"dtype": "int8", "dequant": "per_token", "activation": "gelu", "n": 300}),
        ({"broadcast_scales": True}, {"dtype": "int8", "dequant": "per_token", "n": 300}),
        ({"aiv_per_aic": 0}, {"dtype": "int8", "dequant": "per_channel", "format_b": "NZ"}),
    ],
)
def test_group_lists_and_epilogues(chip, mapping, problem):
    assert_right(grouped(chip, mapping, **problem))


@pytest.mark.parametrize(
    ("dtype", "rows", "hint", "expected"),
    [
        ("fp16", 512, 0, (128, 256, 64, 4, 4, 384)),
        ("bf16", 64, 0, (64, 256, 64, 12, 4, 448)),
        ("int8", 512, 0, (128, 256, 128, 4, 4, 384)),
        ("int8", 32, 0, (32, 256, 128, 28, 4, 480)),
        ("int8", 512, 200, (256, 128, 128, 4, 4, 384)),
    ],
)
def test_the_a2_production_tiling(dtype, rows, hint, expected):
    report = ascsim.plan(grouped(group_list=[rows // 2] * 2, n=1024, k=4096, dtype=dtype, expected_rows=hint)).to_dict()
    tiling = [report["tiling"][key] for key in ("base_m", "base_n", "base_k", "step_ka", "step_kb")]
    assert (*tiling, report["memory"]["L1"]["needed_bytes"] // 1024) == expected


@pytest.mark.parametrize(
    ("dtype", "shape", "expected"),
    [
        ("mxfp8", (4096, 4096, 7168), (256, 256, 128, 256, 256, 7168, 1, 245_760)),
        ("mxfp4", (4096, 4096, 7168), (256, 256, 256, 512, 512, 7168, 1, 245_760)),
        ("mxfp8", (128, 4096, 7168), (128, 256, 128, 512, 256, 7168, 2, 217_088)),
        ("mxfp8", (16, 2048, 2048), (16, 256, 128, 2048, 256, 2048, 2, 115_712)),
        ("mxfp8", (1024, 1024, 1000), (256, 256, 128, 512, 256, 1024, 1, 212_992)),
    ],
)
def test_the_mx_production_tiling(dtype, shape, expected):
    m, n, k = shape
    report = ascsim.plan(
        grouped("950PR", {"l1_buffers": 2}, group_list=[m], n=n, k=k, dtype=dtype, trans_b=True)
    ).to_dict()
    keys = "base_m", "base_n", "base_k", "k_l1_a", "k_l1_b", "scale_k_l1", "l0c_buffers"
    assert (*map(report["tiling"].get, keys), report["memory"]["L1"]["needed_bytes"] - 262_144) == expected


def test_nz_weights_trade_a_shorter_strip_for_a_third_slot():
    """A strip of A is 128 KiB and one of B 64 KiB. Halved, A leaves room in a half of L1 for one more."""

    def strips(format_b):
        table = grouped("950PR", group_list=[256], n=512, k=1088, dtype="mxfp8", trans_b=True, format_b=format_b)
        return [ascsim.plan(table).mapping[key] for key in ("k_l1_a", "k_l1_b", "l1_buffers")]

    assert (strips("ND"), strips("NZ")) == ([512, 256, 2], [256, 256, 3])


@pytest.mark.parametrize("pipeline", ["pingpong", "preload", "preload_async"])
@pytest.mark.parametrize(("l1_bytes", "slots"), [(1 << 19, 2), (70_000, 1)])
def test_a_wide_task_loads_a_once(pipeline, l1_bytes, slots):
    mapping = {"cores": 2, "base_m": 64, "base_n": 64, "base_k": 64, "k_l1_a": 256, "k_l1_b": 128, "task_n": 320}
    table = grouped(mapping=mapping | {"pipeline": pipeline, "shuffle_k": True}, bias=True)
    result = ascsim.run(table | {"hardware": {"l1_bytes": l1_bytes}}, verify=True)
    assert result.verification.passed
    assert result.findings == ()
    assert sum(buffer["name"].startswith("A ") for buffer in result.to_dict()["memory"]["L1"]["buffers"]) == slots
    x, tasks, weights, bias = 221 * 256 * 2, 2 + 1 + 3, 320 * 256 * 2, 320 * 4
    assert result.timeline.traffic.read_bytes == x + tasks * (weights + bias)


@pytest.mark.parametrize(("k", "base_m", "k_l1_a"), [(1024, 128, 1024), (4096, 48, 4096), (8192, 128, 512)])
def test_the_a2_host_keeps_all_of_a_if_it_fits(k, base_m, k_l1_a):
    """B leaves 261,888 bytes of L1. With a hint of 32 rows, the lower tile has 48."""
    planned = ascsim.plan(grouped(group_list=[40] * 24, n=512, k=k, dtype="int8", format_b="NZ", expected_rows=32))
    assert [planned.mapping[key] for key in ("task_n", "base_m", "k_l1_a")] == [512, base_m, k_l1_a]
    assert not planned.errors


@pytest.mark.parametrize(
    ("chip", "mapping", "expected"),
    [
        ("910B1", {}, [112, 1024, 2048]),  # 3 rows of 7 tasks are the first to fill 85 % of 24 cores
        ("910B1", {"scheduler": "swizzle"}, [112, None, 512]),
        ("910B3", {}, [128, 256, 512]),
    ],
)
def test_one_int8_group_is_retiled_on_24_cores(chip, mapping, expected):
    planned = ascsim.plan(grouped(chip, mapping, group_list=[300], n=7168, k=2048, dtype="int8", dequant="per_token"))
    assert [planned.mapping.get(key) for key in ("base_m", "task_n", "k_l1_a")] == expected
    assert not planned.errors


def test_broadcasting_the_token_scales_costs_vector_time():
    tables = (grouped("910B3", each, dtype="int8", dequant="per_token") for each in ({}, {"broadcast_scales": True}))
    plain, broadcast = (ascsim.run(table).to_dict()["pipes"]["vec_us"] for table in tables)
    assert plain < broadcast


def test_tile_order_changes_time_only_when_the_operands_exceed_l2():
    def slowdown(l2_bytes):
        tables = [
            matmul(mapping={"scheduler": s, "cores": 8, "swizzle": [8, 0]}, m=2048, n=4096, k=1024)
            for s in ("row_major", "swizzle")
        ]
        rows, bands = (
            ascsim.run(t | {"hardware": {"l2_bytes": l2_bytes, "dram_gb_per_s": 400}}).duration_us for t in tables
        )
        return rows / bands

    assert slowdown(8 << 20) > 1.3
    assert slowdown(192 << 20) == pytest.approx(1, abs=0.1)


def test_tail_split_helps_until_a_trailing_empty_expert_switches_it_off():
    on, off = (ascsim.run(example("tail_split", mapping__tail_split=split)) for split in ("kernel", "off"))
    trailing = ascsim.run(example("tail_split", problem__group_list=[1024, 1024, 512, 0]))
    assert on.duration_us < 0.85 * off.duration_us
    assert trailing.plan.schedule == off.plan.schedule


def test_ring_slots_let_the_cube_run_ahead():
    one, four = (ascsim.run(example("int8_epilogue", mapping__workspace_slots=n)).duration_us for n in (1, 4))
    assert four < 0.95 * one


def test_the_report_counts_tiles_and_padding():
    report = ascsim.run(grouped(group_list=[1, 130], n=256, k=64)).to_dict()
    assert sum(report["matmul"]["tiles_per_core"]) == 3
    assert sum(report["matmul"]["useful_macs_per_core"]) == 131 * 256 * 64
    assert report["matmul"]["padding_waste"] == pytest.approx(1 - 131 / (16 + 128 + 16))
    assert 0 < report["efficiency"]["cube_utilisation"] < 0.05


@pytest.mark.parametrize(
    ("mapping", "code", "buffer"),
    [
        ({"base_m": 256, "base_n": 256}, "l0-overflow", "L0C tile"),
        ({"k_l1_a": 4096, "k_l1_b": 4096}, "l1-overflow", "'B "),
    ],
)
def test_a_tile_too_large_is_a_finding(mapping, code, buffer):
    result = ascsim.run(matmul(mapping=mapping, m=512, k=4096))
    assert codes(result) == [code]
    assert buffer in message(result, code)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (grouped(group_list=[5, 3], group_list_type="cumsum"), "a cumsum cannot fall"),
        (grouped(group_list=[5, -3]), r"group_list\[1\]: must be at least 0"),
        (grouped(dtype="mxfp8"), "Ascend910B1 has no mxfp8"),
        (matmul(mapping={"base_m": 100}), "mapping.base_m: must be a multiple of 16"),
        (matmul(m=10**6, n=10**6, k=10**6), "over the limit"),
    ],
)
def test_bad_input(table, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.plan(table)


def test_a_key_of_another_scheduler_is_called_out():
    assert ascsim.plan(grouped(mapping={"tail_split": "auto"}, dtype="float16")).to_dict()["ignored_keys"] == [
        "tail_split"
    ]
    assert "no effect" in ascsim.sweep(grouped(), {"mapping.tail_split": ["off"]}).rows[0]["reason"]


def test_a_width_that_straddles_cache_lines_is_named_as_the_cause():
    report = ascsim.run(example("moe_layer", mapping__base_n=192)).to_dict()
    assert "cache lines" in report["explanation"]["advice"]


def test_a_single_buffered_mx_tile_overlaps_no_load_with_the_last_ones_sums():
    single = {"cores": 1, "pipeline": "pingpong", "l1_buffers": 1, "l0_buffers": 1, "base_m": 256, "base_n": 256}
    report = ascsim.run(matmul("950PR", single, m=2048, n=256, k=128, dtype="mxfp8", trans_b=True)).to_dict()
    assert report["kernel_us"] > sum(report["pipes"][key] for key in ("mte2_us", "mte1_us", "mac_us"))


@pytest.mark.parametrize(("chip", "is_row_by_row"), [("910B1", True), ("950PR", False)])
def test_only_the_950_loads_rows_that_lie_over_65535_apart_in_one_copy(chip, is_row_by_row):
    tables = [matmul(chip, {"cores": 1, "k_l1_a": 2048, "k_l1_b": 2048}, m=16, n=16, k=k) for k in (63_488, 67_584)]
    near, far = (program.counts[program.is_work].sum() for program in (ascsim.plan(each).program for each in tables))
    assert (far > 1.5 * near) == is_row_by_row
    assert_right(tables[1])
