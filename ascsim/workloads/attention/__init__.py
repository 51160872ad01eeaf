"""Flash attention: prefill and paged decode, with grouped queries, causal masks and ragged batches."""

from ascsim.workloads.attention import host, problem, reference, tiling
from ascsim.workloads.contract import Workload
from ascsim.workloads.piecewise import Piecewise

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
