"""The host tilings and the kernels' buffers, against the outputs of the originals."""

import pytest
from attrs import asdict
from hypothesis import given
from hypothesis import strategies as st

import ascsim
from ascsim.base.dtypes import as_dtype
from ascsim.tiling.context import Platform, Tensor, TilingContext
from ascsim.workloads.rgdr.tiling import TilingError, a2_tiling, lite_tiling
from tests.support import codes, golden, rgdr

ROWS = [(row, "lite") for row in golden("rgdr_tiling_lite")] + [(row, "a2") for row in golden("rgdr_tiling_a2")]


def context_of(row, kernel):
    """Made directly, because some rows have empty tensors, which the builder refuses."""
    t, nk, dk, nv, dv, slots = (row[f"in_{key}"] for key in ("t", "nk", "dk", "nv", "dv", "state_slots"))
    data = "fp16" if kernel == "lite" else "bf16"
    gk = row.get("in_gk_numel", t * nv * dk if row.get("in_has_gk") else None)
    specs = [
        (data, t, nk, dk), (data, t, nk, dk), (data, t, nv, dv), (data, t, nv),
        (row.get("in_state_dtype", data), slots, nv, dv, dk),
        (row.get("in_seq_lengths_dtype") or row["in_index_dtype"], row["in_seq_lengths_len"]),
        (row.get("in_state_indices_dtype") or row["in_index_dtype"], t),
        row["in_has_g"] and ("fp32", t, nv), gk is not None and ("fp32", gk),
        row["in_has_accepted_tokens"] and ("int32", 1),
    ]  # fmt: skip
    inputs = tuple((Tensor(as_dtype(spec[0]), spec[1:]),) if spec else () for spec in specs)
    platform = Platform("golden", row.get("in_core_num_total", 0), row["in_core_num_aiv"], row["in_ub_size"])
    scale = row["in_scale_attr"]
    return TilingContext(platform, inputs, attrs=() if scale is None else (("scale", scale),))


def outputs(row):
    return {key.removeprefix("out_"): value for key, value in row.items() if key.startswith("out_")}


def test_every_golden_row():
    for row, kernel in ROWS:
        context, tile = context_of(row, kernel), lite_tiling if kernel == "lite" else a2_tiling
        if row["status"] != "ok":
            with pytest.raises(TilingError) as refusal:
                tile(context)
            assert refusal.value.reason == row.get("failure", "no_profile_fits"), row["id"]
            continue
        record = asdict(tile(context)) | {"block_dim": context.block_dim, "tiling_key": context.tiling_key}
        assert record | {"workspace_bytes": context.workspace_sizes[0]} == outputs(row), row["id"]


def as_scenario(row, kernel):
    """The row with one token, which changes no buffer; or None if a scenario cannot say it."""
    nk, dk, nv, dv = (row[f"in_{key}"] for key in ("nk", "dk", "nv", "dv"))
    if row["status"] != "ok" or min(nk, dk, nv, dv, row["in_t"]) == 0 or nv % nk or row.get("in_gk_mode") == "custom":
        return None
    gk = row.get("in_gk_mode") or ("per_channel" if row["in_has_gk"] else "none")
    table = rgdr("310P3", {"kernel": kernel}, seq_lens=[1], nk=nk, dk=dk, nv=nv, dv=dv, g=row["in_has_g"], gk=gk)
    if kernel == "a2":
        table["chip"], table["problem"]["state_dtype"] = "910B1", as_dtype(row["in_state_dtype"]).name
    return table | {"hardware": {"ub_bytes": row["in_ub_size"] + 256 * (kernel == "a2")}}


@pytest.mark.parametrize("part", range(4))
def test_the_kernels_allocate_what_the_originals_do(part):
    for row, kernel in ROWS[part::12]:
        if table := as_scenario(row, kernel):
            memory = ascsim.plan(table).to_dict()["memory"]["UB"]
            assert (memory["needed_bytes"], memory["overflow_bytes"]) == (
                row["ub_need_bytes"],
                row["ub_overflow_bytes"],
            ), row["id"]
            past = [b["name"] for b in memory["buffers"] if b["address"] + b["bytes"] > memory["capacity_bytes"]]
            assert past == row.get("tensors_past_ub", []), row["id"]


def test_a_zero_dv_crashes_the_original_and_gets_an_error_here():
    row = next(row for row, kernel in ROWS if kernel == "lite" and row["status"] == "ok")
    with pytest.raises(TilingError, match=r"problem\.dv"):
        lite_tiling(context_of(row | {"in_dv": 0}, "lite"))


@given(
    st.integers(1, 24), st.integers(1, 24), st.integers(1, 40), st.booleans(),
    st.sampled_from(["none", "per_head", "per_channel"]), st.sampled_from([196608, 262144]),
)  # fmt: skip
def test_the_corrected_budget_never_overflows(dk, dv, nv, g, gk, ub_bytes):
    table = rgdr("310P3", {"budget": "corrected"}, seq_lens=[1], nk=1, nv=nv, dk=16 * dk, dv=16 * dv, g=g, gk=gk)
    assert not {"ub-overflow", "out-of-bounds"} & set(codes(ascsim.plan(table | {"hardware": {"ub_bytes": ub_bytes}})))
