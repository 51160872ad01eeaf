"""Any workloads, one after another on one chip."""

from attrs import frozen

from ascsim.workloads.steps import Outline, Step, Stepped


@frozen
class Problem:
    steps: tuple[Step, ...]


WORKLOADS = {"sequence": Stepped("sequence", Problem, outline=lambda problem, _: Outline(problem.steps))}
