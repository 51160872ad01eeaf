"""Kernels that only stream: element-wise arithmetic, and bare copies."""

from ascsim.workloads.contract import Workload
from ascsim.workloads.piecewise import Piecewise
from ascsim.workloads.streaming import copy, elementwise

WORKLOADS = {
    "elementwise": Workload(
        "elementwise",
        elementwise.Problem,
        elementwise.prepare,
        mapping=elementwise.Mapping,
        reference=Piecewise(elementwise.reference),
        space=elementwise.space,
    ),
    "copy": Workload("copy", copy.Problem, copy.prepare, mapping=copy.Mapping, space=copy.space),
}
