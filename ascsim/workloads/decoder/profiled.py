"""It serves none of the profiler's operators."""

from ascsim.workloads.profiled import Reader

OPERATORS: dict[str, Reader] = {}
