"""The sum along one axis."""

from ascsim.workloads.kit import Piecewise, Workload

from . import host, problem

WORKLOADS = {
    "reduce_sum": Workload(
        "reduce_sum",
        problem.Problem,
        host.prepare,
        mapping=problem.Mapping,
        reference=Piecewise(problem.reference),
        space=host.space,
    )
}
