"""The vendor has hundreds of headers, which move between releases. Each that we lack is a part of one that we have."""

import re

_FOLDERS = (
    "impl|interface|inner_interface|basic_api|adv_api|lib|std|utils/std|activation|filter|index|math|normalization|pad"
    "|quantization|reduce|select|sort|transpose"
)
_IS_A_PART = re.compile(rf"(?:{_FOLDERS})/[\w/]+\.h|kernel_\w+_(?:intf|impl)\.h")
_IS_LACKING = re.compile(r"hccl|simt|reg_compute|micro|tensor_api|c_api|conv[23_]|op_(?:api|host|kernel|graph)")


def whole_of(name: str) -> str | None:
    """Our header that has all that we have of this one. None if it is not the vendor's, or we have none of it."""
    if not _IS_A_PART.fullmatch(name) or _IS_LACKING.search(name):
        return None
    if re.search(r"_tiling(?:data|_intf)?\.h$", name):
        return "tiling/tiling_api.h"
    return "lib/matmul_intf.h" if "matmul" in name else "kernel_operator.h"
