"""Kernels that only stream: element-wise arithmetic, and copies."""

from ascsim.workloads.streaming.copy import COPY
from ascsim.workloads.streaming.elementwise import ELEMENTWISE

WORKLOADS = {"elementwise": ELEMENTWISE, "copy": COPY}
