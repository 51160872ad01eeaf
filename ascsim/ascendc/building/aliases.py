"""The other names under which the vendor has, or has had, a part of each of our headers for operators."""

from pathlib import Path

from ascsim.ascendc.building.cache import written
from ascsim.ascendc.building.headers import include_folders


def _under(folders: str, names: str) -> list[str]:
    """Each name in each folder, of which `.` is the top."""
    return [f"{folder}/{name}.h".removeprefix("./") for folder in folders.split() for name in names.split()]


_CONTEXTS = (
    "storage_shape storage_format tensor runtime_tensor tiling_data continuous_vector runtime_attrs kernel_context "
    "kernel_run_context extended_kernel_context tiling_parse_context infer_shape_context infer_datatype_context "
    "infer_shape_range_context stride range"
)
_UTILITIES = "util op_host/util op_common/op_host/util"

ALIASES = {
    "graph/operator.h": ["graph/graph.h"],
    "exe_graph/runtime/tiling_context.h": [*_under("exe_graph/runtime runtime", _CONTEXTS), "runtime/tiling_context.h"],
    "register/op_def_registry.h": _under("register", "op_def op_def_factory op_config_registry"),
    "register/op_impl_registry.h": _under("register", "register register_types device_op_impl_registry"),
    "platform/platform_infos_def.h": [
        *_under("platform", "soc_spec platform_info platform_info_def"),
        "experiment/platform/platform/platform_infos_def.h",
    ],
    "ascendc/host_api/tiling/template_argument.h": _under("tiling utils/tiling", "template_argument"),
    "toolchain/slog.h": [*_under(". base", "slog alog_pub dlog_pub err_msg"), "error_manager/error_manager.h"],
    "log/log.h": ["op_common/log/log.h", *_under("log op_common/log", "error_code")],
    "op_common/op_host/util/math_util.h": _under("util op_host/util", "math_util"),
    "op_common/op_host/util/platform_util.h": _under("util op_host/util", "platform_util"),
    "op_common/op_host/util/shape_util.h": [
        *_under("util op_host/util", "shape_util"),
        *_under(_UTILITIES, "const_util"),
    ],
    "op_common/op_host/tiling_base_util.h": ["op_host/tiling_base_util.h"],
    "op_common/op_host/tiling_base_class.h": ["op_host/tiling_base_class.h"],
    "op_common/op_kernel/math_util.h": [
        "op_kernel/math_util.h",
        *_under("op_kernel op_common/op_kernel", "platform_util"),
    ],
}


def operator_folders() -> list[Path]:
    leads = {alias: f'#include "{header}"\n' for header, aliases in ALIASES.items() for alias in aliases}
    return [*include_folders(), written(leads)]
