"""Moves that change no value: slices, joins, transposes, changes of format, and rows by an index."""

from ascsim.workloads.kit import Piecewise, Workload

from .host import prepare, space
from .problem import Mapping, Problem
from .reference import expected, inputs

WORKLOADS = {
    "copy": Workload(
        "copy", Problem, prepare, mapping=Mapping, reference=Piecewise(expected), inputs=inputs, space=space
    )
}
