"""The second half of a layer: a dense MLP, or a block of experts."""

from ascsim.base.errors import ScenarioError
from ascsim.workloads.decoder.builder import Activation, Builder
from ascsim.workloads.decoder.model import Dense, Experts
from ascsim.workloads.decoder.routing import local_rows


def dense(on: Builder, mlp: Dense, x: Activation) -> Activation:
    return on.reduced(_gated(on, "", x, on.shard(mlp.width, "intermediate_size"), mlp.bias))


def _gated(on: Builder, prefix: str, x: Activation, width: int, bias: bool = False) -> Activation:
    hidden = on.swiglu(f"{prefix}swiglu", on.linear(f"{prefix}gate_up", x, 2 * width, bias=bias))
    return on.linear(f"{prefix}down", hidden, x.cols, bias=bias)


def mixture(on: Builder, mlp: Experts, x: Activation) -> Activation:
    choice = {"tokens": x.rows, "experts": mlp.count, "top_k": mlp.top_k}
    scores = (
        {"scores": "sigmoid", "bias": True, "groups": mlp.groups[0], "top_groups": mlp.groups[1]} if mlp.groups else {}
    )
    logits = on.linear("router", x, mlp.count, is_exact=True)
    on.add("gating", "moe_gating", logits, (x.rows, mlp.top_k), **choice, **scores, renormalise=True)
    y = _routed(on, mlp, on.quantised("moe_quant", x) if on.is_quantised else x, choice)
    if mlp.shared_width:
        shared = _gated(on, "shared_", x, on.shard(mlp.shared_width, "shared experts' width"))
        if mlp.has_shared_gate:
            gate = on.map("shared_sigmoid", "sigmoid", on.linear("shared_gate", x, 1, is_exact=True))
            shared = on.map("shared_scale", "mul", shared, gate)
        y = on.map("shared_add", "add", y, shared)
    return on.reduced(y)


def _routed(on: Builder, mlp: Experts, x: Activation, choice: dict[str, int]) -> Activation:
    """With more expert ranks than tensor ranks, the other chips have batches like this one, and rows are exchanged."""
    tensor_ranks, expert_ranks = on.problem.tensor_parallel, on.problem.expert_parallel
    if mlp.count % expert_ranks:
        raise ScenarioError(f"problem.expert_parallel: {expert_ranks} chips do not divide the {mlp.count} experts")
    batches, width = (
        max(1, expert_ranks // tensor_ranks),
        on.shard(mlp.width, "moe_intermediate_size", max(1, tensor_ranks // expert_ranks)),
    )
    counts = local_rows(on.problem.routing, mlp, batches * x.rows, expert_ranks)
    on.notes.append(_routing_note(counts, batches, expert_ranks))
    keys = {**choice, "cols": x.cols, "group_list": counts if batches == 1 else None}
    shape = sum(counts) if batches == 1 else x.rows * mlp.top_k, x.cols
    rows = on.add("permute", "moe_permute", x, shape, **keys, dtype=x.dtype)._replace(dtype=x.dtype)
    if batches > 1:
        on.exchange("all-to-all", rows)
        rows = rows.elsewhere._replace(rows=sum(counts))
    y = _expert_mlps(on, rows, counts, width)
    if batches > 1:
        on.exchange("all-to-all", y)
    return on.add("unpermute", "moe_unpermute", y if batches == 1 else None, (x.rows, x.cols), **keys)


def _expert_mlps(on: Builder, x: Activation, counts: list[int], width: int) -> Activation:
    """In int8, SwiGLU and its requantisation are fused into the first product, as serving stacks run it."""
    keys = on.product_keys(x, 2 * width, len(counts)) | {"group_list": counts}
    if on.is_quantised:
        fused = keys | {"activation": "swiglu", "out_dtype": "int8"}
        hidden = on.add("gate_up", "grouped_matmul", x, (x.rows, width), **fused)._replace(dtype="int8")
    else:
        hidden = on.swiglu("swiglu", on.add("gate_up", "grouped_matmul", x, (x.rows, 2 * width), **keys))
    keys = on.product_keys(hidden, x.cols, len(counts)) | {"group_list": counts}
    return on.add("down", "grouped_matmul", hidden, (x.rows, x.cols), **keys)


def _routing_note(counts: list[int], batches: int, chips: int) -> str:
    whose = "The" if chips == 1 else f"Of {chips} chips, this is the one with the most rows. Its"
    note = (
        f"{whose} {len(counts)} experts get {sum(counts):,} rows: {max(counts):,} at most, and {counts.count(0)} none."
    )
    return note + f" They come from {batches} batches like this one." * (batches > 1)
