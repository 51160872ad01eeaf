"""Matmul, and the grouped matmul of mixture-of-experts layers."""

from functools import partial

from ascsim.workloads.contract import Workload
from ascsim.workloads.matmul import group_lists, host, layout, ports, problem

_workload = partial(
    Workload,
    tiling=host.prepare,
    mapping=problem.Mapping,
    reference=layout.reference,
    inputs=layout.inputs,
    space=host.space,
    size=host.size,
    ports=ports.ports,
)
WORKLOADS = {
    "matmul": _workload("matmul", problem.Matmul),
    "grouped_matmul": _workload("grouped_matmul", problem.GroupedMatmul, read=group_lists.read_group_list),
}
