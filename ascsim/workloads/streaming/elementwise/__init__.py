"""z = op(x, y), lane by lane, with NumPy's broadcasting."""

from ascsim.workloads.contract import Workload
from ascsim.workloads.piecewise import Piecewise
from ascsim.workloads.streaming.elementwise.host import prepare
from ascsim.workloads.streaming.elementwise.mapping import Mapping
from ascsim.workloads.streaming.elementwise.problem import Problem
from ascsim.workloads.streaming.elementwise.reference import expected, inputs
from ascsim.workloads.streaming.pipeline import space

ELEMENTWISE = Workload(
    "elementwise", Problem, prepare, mapping=Mapping, reference=Piecewise(expected), inputs=inputs, space=space
)
