"""Operators that work row by row, at any width. They share one tiling skeleton."""

from functools import partial

from ascsim.workloads.contract import Workload
from ascsim.workloads.piecewise import Piecewise
from ascsim.workloads.rows import host, operators, problem

WORKLOADS = {
    name: Workload(
        name,
        problem.SoftmaxProblem if name == "softmax" else problem.Problem,
        host.Host(operator).prepare,
        mapping=problem.Mapping,
        reference=Piecewise(partial(problem.reference, name)),
        inputs=problem.inputs,
        space=host.Host(operator).space,
    )
    for name, operator in operators.OPERATORS.items()
}
