"""What a replay makes of the facts that a capture lacks, and the totals of published layers."""

import pytest

import ascsim
from benchmarks.layers_accuracy import error_of, read_layers, replayed
from tests.studies.test_compare import capture, task

HALVES = "FLOAT16;FLOAT16"
GATING = task("MoeGatingTopK", "32,16", "FLOAT16", "32,2")
PERMUTE = task("MoeInitRoutingV3", "32,64;32,2", "FLOAT16;INT32", "64,64")
EXPERTS = task("GroupedMatmul", "64,64;4,64,32;;;;;;4", HALVES, "64,32")
UNPERMUTE = task("MoeTokenUnpermute", "64,32;64;32,2", "FLOAT16;INT32", "32,32")
PAGED = task("PagedAttention", "2,8,64;40,16,2,64;40,16,2,64;2,20", f"{HALVES};FLOAT16;INT32", "2,8,64")
PRODUCT = task("MatMulV2", "16,512;256,512", HALVES, "16,256")
STARVED = ascsim.load_chip("910B3").override({"l2_bytes": 1 << 20, "dram_gb_per_s": 50})


def rows(*tasks, chip="910B3", **options):
    return {row["operator"]: row for row in ascsim.compare(capture(*tasks), chip, jobs=1, **options).rows}


def group_lists(*tasks):
    return {name: row["scenario"]["problem"].get("group_list") for name, row in rows(*tasks).items()}


def test_a_rank_with_a_quarter_of_the_experts_has_a_quarter_of_the_rows():
    found = group_lists(GATING, PERMUTE, EXPERTS, UNPERMUTE)
    assert found["MoeInitRoutingV3"] == found["GroupedMatmul"] == found["MoeTokenUnpermute"] == [4] * 4


@pytest.mark.parametrize("others", [[PERMUTE], [GATING], [GATING, PERMUTE, task("hcom_alltoallv_", "", "", "")]])
def test_a_buffer_stays_full_unless_other_operators_show_that_it_is_not(others):
    assert group_lists(*others, EXPERTS)["GroupedMatmul"] == [16] * 4


def test_a_dispatch_brings_as_many_rows_as_it_sends_and_they_miss_some_experts():
    dispatch = task("MoeDistributeDispatchV2", "2,64;2,2", "FLOAT16;INT32", "64,64")
    activation = task("DequantSwigluQuant", "64,64;4,64;64;;;;4", "INT32;FLOAT;FLOAT;;;;INT64", "64,32", "INT8")
    found = rows(dispatch, EXPERTS, activation)
    assert found["GroupedMatmul"]["scenario"]["problem"]["group_list"] == [2, 1, 1, 0]  # 4 (1 - 1 / e) are reached
    assert found["DequantSwigluQuant"]["scenario"]["problem"]["rows"] == 4
    assert "4 of 64 rows are in use" in found["GroupedMatmul"]["assumes"]


@pytest.mark.parametrize(
    "odd",
    [
        task("GroupedMatmul_1", "0,64;4,64,32;;;;;;4", HALVES, "0,32"),
        task("DequantSwigluQuant", "0,64;4,64;64;;;;4", "INT32;FLOAT;FLOAT;;;;INT64", "0,32", "INT8"),
        task("MoeDistributeDispatchV2", "-1,64;-1,2", "FLOAT16;INT32", "64,64"),
    ],
)
def test_a_task_with_no_rows_leaves_the_others_alone(odd):
    assert group_lists(odd, EXPERTS)["GroupedMatmul"] == [16] * 4


@pytest.mark.parametrize(("kv_len", "taken"), [(None, 320), (50, 50), (999, 320)])
def test_the_keys_of_a_paged_cache_are_those_given_up_to_its_room(kv_len, taken):
    assert rows(PAGED, kv_len=kv_len)["PagedAttention"]["scenario"]["problem"]["kv_lens"] == [taken] * 2


def test_a_replay_leaves_out_a_paged_cache_of_unknown_length():
    (skipped,) = ascsim.compare(capture(PAGED), "910B3", in_order=True).skipped
    assert "--kv-len" in skipped["reason"]
    assert list(rows(PAGED, in_order=True, kv_len=50)) == ["PagedAttention"]
    with pytest.raises(ascsim.ScenarioError, match="kv_len"):
        rows(PAGED, kv_len=0)


def product_us(*before, **options):
    return rows(*before, PRODUCT, chip=STARVED, in_order=True, **options)["MatMulV2"]["simulated_us"]


def test_a_weight_that_was_just_converted_is_in_l2():
    cast = task("Cast", "256,512", "FLOAT", "256,512")
    assert product_us(cast) < product_us(cast, task("Neg", "8", "FLOAT", "8", "FLOAT"))


def test_the_output_of_a_skipped_task_is_in_l2():
    def norm_us(*before):
        norm = task("RmsNorm", "64,2048;2048", HALVES, "64,2048")
        return rows(*before, norm, in_order=True)["RmsNorm"]["simulated_us"]

    assert norm_us(task("Unheard", "8", "FLOAT", "64,2048")) < norm_us() == norm_us(task("Unheard", "8", "FLOAT", "8"))


def test_a_task_without_shapes_leaves_l2_dirty_unless_it_mostly_reads_or_waits():
    dirty, read, waited = (
        product_us(task(name, "", "", "", us="90.5")) for name in ("Mul", "MatMulV3", "hcom_allReduce_")
    )
    assert min(dirty, product_us(l2="dirty")) > read == waited == product_us()


@pytest.mark.parametrize("shape", ["x,y", "-4,8", "0", "99999999999999999999,7"])
def test_a_skipped_task_may_have_any_shapes(shape):
    assert product_us(task("Unheard", shape, "COMPLEX64", shape, "INT4")) > 0


@pytest.mark.parametrize(
    ("name", "covered"), [("p310/p1/layer/att", 0.5), ("moe_decode/layer/1", 0.75), ("qwen3_train/layer/2", 0.99)]
)
def test_the_covered_operators_of_a_published_layer_add_up(name, covered):
    report = replayed(read_layers()[name])
    assert report["covered_share"] >= covered
    assert abs(error_of(report)) <= 0.1
