"""The profiler's small operators."""

from ascsim.workloads.streaming.copy import profiled as copies
from ascsim.workloads.streaming.elementwise import profiled as lanewise

OPERATORS = lanewise.OPERATORS | copies.OPERATORS
