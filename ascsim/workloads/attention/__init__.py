"""Flash attention: prefill and paged decode, with grouped queries, causal masks and ragged batches."""

from ascsim.workloads.kit import Piecewise, Workload

from . import host, problem, reference, tiling

WORKLOADS = {
    "attention": Workload(
        "attention",
        problem.Problem,
        host.prepare,
        mapping=problem.Mapping,
        reference=Piecewise(reference.pieces),
        inputs=reference.inputs,
        space=tiling.space,
    )
}
