"""The sum along one axis."""

from ascsim.workloads.contract import Workload
from ascsim.workloads.piecewise import Piecewise
from ascsim.workloads.reduction import host, problem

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
