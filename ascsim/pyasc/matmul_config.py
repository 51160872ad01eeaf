"""The sets of a Matmul's options. Whatever their names say, pyasc's all keep the Norm template."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ascsim.library.matmul import config
from ascsim.library.matmul.config import IterateOrder, MatmulConfig
from ascsim.pyasc.records import Unread
from ascsim.pyasc.state import warn_of_trap

_FIELD_OF = {
    "intrinsics_limit": "intrinsics_check",
    "batch_loop": "is_n_batch",
    "bmm_mode": "batch_mode",
    "is_vec_nd2_nz": "en_vec_nd2nz",
    "is_double_cache": "enable_double_cache",
    "is_msg_reuse": "enable_reuse",
    "do_mte2_pre_load": "do_mte2_preload",
}


def _getter(parameters: str, **defaults: Any) -> Callable[..., MatmulConfig]:
    names = parameters.split()

    def get(*args: Any, **kwargs: Any) -> MatmulConfig:
        if len(args) > len(names) or kwargs.keys() - names[len(args) :]:
            raise TypeError(f"this call takes {', '.join(names)}")
        given = dict(zip(names, args, strict=False)) | kwargs
        fields = {_FIELD_OF.get(name, name): value for name, value in given.items() if value is not None}
        return MatmulConfig(**defaults | fields)

    return get


def _get_mm_config(*args: Any, **kwargs: Any) -> MatmulConfig:
    if args or kwargs:
        warn_of_trap("pyasc's get_mm_config disregards its arguments. Set the fields of a MatmulConfig.")
    return MatmulConfig(is_bias_batch=False, iterate_order=IterateOrder.ORDER_M, enable_reuse=False)


_LOOPS, _BASE = "intrinsics_limit batch_loop", "basic_m basic_n basic_k"
_SCALES = "is_vec_nd2_nz is_per_tensor has_anti_quant_offset"

CONFIGS: dict[str, Any] = {
    "get_basic_config": _getter(f"{_BASE} {_LOOPS} bmm_mode"),
    "get_special_basic_config": _getter(
        f"{_BASE} single_core_m single_core_n single_core_k step_m step_n {_LOOPS} bmm_mode"
    ),
    "get_ib_share_norm_config": _getter(f"{_LOOPS} is_vec_nd2_nz bmm_mode is_double_cache en_unit_flag"),
    "get_mdl_config": _getter(
        f"{_LOOPS} do_mte2_preload {_SCALES} en_unit_flag is_msg_reuse enable_ub_reuse enable_l1_cache_ub "
        "enable_mix_dual_master enable_kdim_reorder_load",
        en_unit_flag=False,
        enable_ub_reuse=True,
    ),
    "get_special_mdl_config": _getter(f"{_LOOPS} do_mte2_pre_load {_SCALES}"),
    "get_mm_config": _get_mm_config,
    **dict.fromkeys(["MatmulBatchParams", "MatmulFuncParams", "MatmulQuantParams", "MatmulShapeParams"], Unread),
}

IterateMode = IntEnum(
    "IterateMode",
    {
        "ITERATE_MODE_NORMAL": 1,
        "ITERATE_MODE_ALL": 2,
        "ITERATE_MODE_BATCH": 4,
        "ITERATE_MODE_N_BATCH": 8,
        "ITERATE_MODE_DEFAULT": 255,
    },
)
MatmulConfigMode = IntEnum("MatmulConfigMode", "CONFIG_NORM CONFIG_MDL CONFIG_SPECIALMDL CONFIG_IBSHARE")

_ENUMS = (
    *(config.BatchMode, config.CubeFormat, config.IterateOrder, config.LayoutMode, config.MatmulPolicy),
    *(config.ScheduleType, IterateMode, MatmulConfigMode),
)
MATMUL_ENUMS = {each.__name__: each for each in _ENUMS}
"""pyasc keeps these in `asc` itself."""
