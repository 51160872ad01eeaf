"""The recurrent gated delta rule: the decode step of gated-delta linear attention."""

from ascsim.workloads.kit import Piecewise, Workload

from . import host, problem

WORKLOADS = {
    "rgdr": Workload(
        "rgdr",
        problem.Problem,
        host.prepare,
        mapping=problem.Mapping,
        reference=Piecewise(problem.reference),
        inputs=problem.inputs,
        space=host.space,
        ports=host.ports,
    )
}
