"""The Ascend C name of each call, spelt as our C++ headers declare it."""

import re
from collections import defaultdict
from functools import cache

from ascsim.ascendc.building.headers import include_folders

_DECLARED = re.compile(r"(?:\b(?:class|struct|using) |\bASCSIM_\w+\()([A-Z]\w*)|\b([A-Z]\w*)\(")

# Where the name does not follow from ours. Those with none are Python's alone.
_IRREGULAR = {
    "bitwise_and": "And",
    "bitwise_or": "Or",
    "bitwise_not": "Not",
    "copy_out": "DataCopy",
    "load_fixpipe_buffer": "DataCopy",
    "printf": "printf",
    "ascend_is_aic": "ASCEND_IS_AIC",
    "ascend_is_aiv": "ASCEND_IS_AIV",
    **{f"reduce_{fold}": f"Reduce{fold.title()}" for fold in ("prod", "mean", "any", "all")},
    "ceildiv": "CeilDivision",
    "quant": "AscendQuant",
    "dequant": "AscendDequant",
    "anti_quant": "AscendAntiQuant",
    "register_matmul": "REGIST_MATMUL_OBJ",
    **dict.fromkeys(["jit", "replayable", "SameOnAllCores", "ConstExpr", "GlobalAddress", "LocalTensorAuto"], ""),
    **dict.fromkeys(["Struct", "Field", "StructField", "create_local", "DataType"], ""),
}


@cache
def _spellings() -> dict[str, set[str]]:
    found = defaultdict(set)
    for header in (header for folder in include_folders() for header in folder.rglob("*.h")):
        for name in map("".join, _DECLARED.findall(re.sub(r"//.*", "", header.read_text("utf-8")))):
            if not name.isupper():
                found[name.lower()].add(name)
    return dict(found)


def ascend_names(name: str) -> list[str]:
    """There are several where the vendor has changed a spelling."""
    if name in _IRREGULAR:
        return _IRREGULAR[name].split()
    return sorted(_spellings()[name.replace("_", "").lower()])
