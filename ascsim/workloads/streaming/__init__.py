"""Kernels that only stream: element-wise arithmetic, and bare copies."""

from ascsim.workloads.contract import Workload
from ascsim.workloads.piecewise import Piecewise
from ascsim.workloads.streaming import copy, pipeline
from ascsim.workloads.streaming.elementwise import host, problem, reference

WORKLOADS = {
    "elementwise": Workload(
        "elementwise",
        problem.Problem,
        host.prepare,
        mapping=pipeline.TileMapping,
        reference=Piecewise(reference.reference),
        inputs=reference.inputs,
        space=pipeline.space,
    ),
    "copy": Workload("copy", copy.Problem, copy.prepare, mapping=copy.Mapping, space=copy.space),
}
