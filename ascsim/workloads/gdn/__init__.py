"""The chunked prefill of the gated delta rule, by stage and whole."""

from ascsim.workloads.contract import Workload
from ascsim.workloads.gdn import host, problem, reference
from ascsim.workloads.piecewise import Piecewise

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
