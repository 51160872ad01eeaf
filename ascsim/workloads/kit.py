"""All that the built-in kernels take from ascsim, besides `ascsim.lang` and what a fork copies.

Users' forks import it, so each name here is kept as the public interface is. Add one only if a copy of it cannot serve.
"""

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Natural, Positive, Range, convert
from ascsim.hardware.chip import Chip, family_of
from ascsim.program.findings import Finding
from ascsim.tiling.builder import ContextBuilder
from ascsim.tiling.context import Platform, TilingContext
from ascsim.tiling.context import Tensor as ContextTensor
from ascsim.workloads.contract import Arrays, Launch, Placeholder, Port, Workload
from ascsim.workloads.group_lists import MAX_GROUPS, GroupListType
from ascsim.workloads.group_lists.reading import MAX_DRAWS, Routing, read_group_list
from ascsim.workloads.needs import declare
from ascsim.workloads.piecewise import Piece, Piecewise, bands, exact, slices

__all__ = [
    "MAX_DRAWS", "MAX_GROUPS", "Arrays", "Chip", "ContextBuilder", "ContextTensor", "DataType", "Finding",
    "GroupListType", "Launch", "Natural", "Piece", "Piecewise", "Placeholder", "Platform", "Port",
    "Positive", "Range", "Routing", "ScenarioError", "TilingContext", "Workload", "as_dtype", "bands", "convert",
    "declare", "exact", "family_of", "read_group_list", "slices",
]  # fmt: skip
