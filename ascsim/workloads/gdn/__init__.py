"""The chunked prefill of the gated delta rule, by stage and whole."""

from ascsim.workloads.kit import Piecewise, Workload

from . import host, problem, reference

WORKLOADS = {
    "gdn_chunk": Workload(
        "gdn_chunk",
        problem.Problem,
        host.prepare,
        mapping=problem.Mapping,
        reference=Piecewise(reference.reference),
        inputs=reference.inputs,
        space=host.space,
    )
}
