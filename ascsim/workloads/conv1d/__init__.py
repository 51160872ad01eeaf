"""The short causal convolution before a gated delta rule: depthwise, with SiLU, over ragged sequences."""

from ascsim.workloads.kit import Piecewise, Workload

from . import host, problem

WORKLOADS = {
    "causal_conv1d": Workload(
        "causal_conv1d",
        problem.Problem,
        host.prepare,
        mapping=problem.Mapping,
        reference=Piecewise(problem.reference),
        space=host.space,
    )
}
