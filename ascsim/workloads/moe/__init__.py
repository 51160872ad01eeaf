"""What surrounds the experts of an MoE block: choosing them, sorting the tokens to them, and summing their results."""

from ascsim.workloads.kit import Piecewise, Workload, read_group_list

from . import gating_host, problem, reference, routing, rows_host

WORKLOADS = {
    "moe_gating": Workload(
        "moe_gating",
        problem.Gating,
        gating_host.prepare,
        mapping=problem.GatingMapping,
        reference=Piecewise(reference.gating, may_tie=("expert_idx",)),
        space=gating_host.space,
    ),
    "moe_permute": Workload(
        "moe_permute",
        problem.Permute,
        rows_host.prepare_permute,
        mapping=problem.PermuteMapping,
        reference=Piecewise(reference.permute),
        inputs=routing.permute_inputs,
        space=rows_host.permute_space,
        read=read_group_list,
    ),
    "moe_unpermute": Workload(
        "moe_unpermute",
        problem.Unpermute,
        rows_host.prepare_unpermute,
        mapping=problem.RowsMapping,
        reference=Piecewise(reference.unpermute),
        inputs=routing.unpermute_inputs,
        space=rows_host.unpermute_space,
        read=read_group_list,
    ),
}
