"""The vendor has hundreds of headers, which move between releases. Each that we lack is a part of one that we have."""

import re

_FOLDERS = (
    "impl|interface|inner_interface|basic_api|adv_api|lib|std|utils/std|activation|filter|index|math|normalization|pad"
    "|quantization|reduce|select|sort|transpose"
)
_TILING = r"_tiling(?:data|_intf)?\.h"
_IS_A_PART = re.compile(rf"(?:{_FOLDERS})/[\w/]+\.h|kernel_\w+_(?:intf|impl)\.h|tiling/\w+/\w+{_TILING}")
_IS_LACKING = re.compile(r"hccl|simt|reg_compute|micro|tensor_api|c_api|conv[23_]|op_(?:api|host|kernel|graph)")


def whole_of(name: str) -> str | None:
    """Our header that has all that we have of this one. None if it is not the vendor's, or we have none of it."""
    if not _IS_A_PART.fullmatch(name) or _IS_LACKING.search(name):
        return None
    if re.search(f"{_TILING}$", name):
        return "tiling/tiling_api.h"
    return "lib/matmul_intf.h" if "matmul" in name else "kernel_operator.h"


def is_of_atvoss(name: str) -> bool:
    return bool(re.match(r"(?:op_common/)?atvoss/", name))


def graph_guard(code: str) -> str | None:
    """The include guard of a header that describes a graph for atvoss. Only the 950's tiling reads one."""
    guard = re.match(r"\s*#\s*ifndef\s+(\w+)", code)
    return guard[1] if guard and re.search(r"atvoss/util/dag\.h", code) else None


def is_only_for_atvoss(code: str) -> bool:
    """Whether a host source tiles such a graph, and is not where the operator's tiling starts."""
    return bool(re.search(r'_dag\.h"', code)) and not re.search(r"\b(?:IMPL_OP\w*|OP_ADD)\b", code)
