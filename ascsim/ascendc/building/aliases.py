"""The other names under which the vendor has, or has had, a part of each of our headers."""

_TOPICS = (
    "basic_intf vec_intf cube_intf common tensor tpipe type base_types utils log event macros operator_intf "
    "struct_binary struct_unary struct_data_copy struct_fixpipe struct_mm"
)
_INTERFACES = (
    "list_tensor block_sync sys_var dump_tensor cache common data_copy fixpipe mm scalar set_atomic utils vec_binary "
    "vec_binary_scalar vec_brcb vec_cmpsel vec_duplicate vec_gather vec_reduce vec_transpose vec_unary vec_vconv"
)
_PARTS = [
    *(f"kernel_{topic}" for topic in _TOPICS.split()),
    *(f"kernel_operator_{part}_intf" for part in _INTERFACES.split()),
]
# The library's headers for the routines along rows and axes, by their folders.
_ROUTINES = {
    "activation": "softmax simplesoftmax softmaxflash softmaxflashv2 softmaxflashv3 softmaxgrad logsoftmax",
    "normalization": "rmsnorm layernorm layernormgrad layernormgradbeta normalize deepnorm welfordfinalize",
    "reduce": "reduce sum mean reduce_xor_sum",
    "pad": "broadcast pad kernel_operator_pad_intf",
    "sort": "sort topk",
    "index": "arithprogression",
    "utils": "init_global_memory",
    "math": "cumsum",
    "filter": "dropout",
    "select": "selectwithbytesmask",
    "transpose": "confusion_transpose",
}
_CONTEXTS = (
    "storage_shape storage_format tensor runtime_tensor tiling_data continuous_vector runtime_attrs kernel_context "
    "kernel_run_context extended_kernel_context tiling_parse_context infer_shape_context infer_datatype_context "
    "infer_shape_range_context stride range"
)
_UTILITIES = "util op_host/util op_common/op_host/util"


def _under(folders: str, names: str) -> list[str]:
    """Each name in each folder, of which `.` is the top."""
    return [f"{folder}/{name}.h".removeprefix("./") for folder in folders.split() for name in names.split()]


def _routines(suffix: str = "") -> list[str]:
    headers = (
        header
        for folder, names in _ROUTINES.items()
        for header in _under(f"{folder} lib/{folder} adv_api/{folder}", names)
    )
    return [header.replace(".h", f"{suffix}.h") for header in headers]


ALIASES = {
    "kernel_operator.h": [
        *_routines(),
        *_under(". basic_api", " ".join(_PARTS)),
        *("utils/debug/asc_printf.h", "utils/debug/asc_assert.h"),
    ],
    "lib/matmul_intf.h": [
        *("adv_api/matmul_intf.h", "matmul_intf.h", "matmul/matmul_intf.h"),
        *(
            f"{folder}/matmul/{name}.h"
            for folder in ("lib", "lib/matrix", "adv_api")
            for name in ("matmul", "matmul_intf", "matmul_client", "matmul_config", "tiling", "constant_tiling")
        ),
    ],
    "graph/types.h": [
        f"graph/{name}.h" for name in ("utils/type_utils", "ascend_string", "ge_error_codes", "error_codes")
    ],
    "acl/acl.h": ["acl/acl_base.h", "acl/acl_rt.h"],
    "opdev/fp16_t.h": ["opdev/bfloat16.h"],
    "tiling/platform/platform_ascendc.h": ["platform/platform_ascendc.h"],
    "tiling/tiling_api.h": [
        *_routines("_tiling"),
        *(f"{folder}tiling_api.h" for folder in ("", "lib/", "adv_api/")),
        *(
            f"{folder}/{name}.h"
            for folder in ("tiling/matmul", "tiling/matrix", "lib/matmul", "adv_api/matmul")
            for name in ("matmul_tiling", "matmul_tiling_base", "matmul_tilingdata", "bmm_tiling")
        ),
    ],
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
    "op_common/op_host/util/fp16.h": [*_under("util op_host/util", "fp16"), *_under(_UTILITIES, "bfloat16")],
}
