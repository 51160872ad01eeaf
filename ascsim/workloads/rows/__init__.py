"""Operators that work row by row, at any width. They share one tiling skeleton."""

from ascsim.workloads.contract import Workload
from ascsim.workloads.rows import host, operators, problem

WORKLOADS = {
    name: Workload(
        name,
        problem.SoftmaxProblem if name == "softmax" else problem.Problem,
        host.Host(operator).prepare,
        mapping=problem.Mapping,
        reference=problem.REFERENCES[name],
        inputs=problem.inputs,
        space=host.Host(operator).space,
        size=host.size,
    )
    for name, operator in operators.OPERATORS.items()
}
