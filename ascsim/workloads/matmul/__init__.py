"""Matmul, and the grouped matmul of mixture-of-experts layers."""

from functools import partial

from ascsim.workloads.contract import Workload
from ascsim.workloads.matmul import group_lists, host, ports, problem, reference
from ascsim.workloads.piecewise import Piecewise

_workload = partial(
    Workload,
    tiling=host.prepare,
    mapping=problem.Mapping,
    reference=Piecewise(reference.pieces),
    inputs=reference.inputs,
    space=host.space,
    ports=ports.ports,
)
WORKLOADS = {
    "matmul": _workload("matmul", problem.Matmul),
    "grouped_matmul": _workload("grouped_matmul", problem.GroupedMatmul, read=group_lists.read_group_list),
}
