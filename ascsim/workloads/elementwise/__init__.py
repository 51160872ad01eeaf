"""z = op(x, y), lane by lane, with NumPy's broadcasting."""

from ascsim.workloads.kit import Piecewise, Workload
from ascsim.workloads.streaming.pipeline import space

from .host import prepare
from .mapping import Mapping
from .problem import Problem
from .reference import expected, inputs

WORKLOADS = {
    "elementwise": Workload(
        "elementwise", Problem, prepare, mapping=Mapping, reference=Piecewise(expected), inputs=inputs, space=space
    )
}
