"""Moves that change no value: slices, joins, transposes, changes of format, and rows by an index."""

from ascsim.workloads.contract import Workload
from ascsim.workloads.piecewise import Piecewise
from ascsim.workloads.streaming.copy.host import prepare, space
from ascsim.workloads.streaming.copy.problem import Mapping, Problem
from ascsim.workloads.streaming.copy.reference import expected, inputs

COPY = Workload("copy", Problem, prepare, mapping=Mapping, reference=Piecewise(expected), inputs=inputs, space=space)
