"""Ascend C's high-level routines. With no tensor for scratch, each takes the UB above the TPipe's last buffer."""

from ascsim.lang.adv.axes import broadcast, reduce_max, reduce_min, reduce_sum
from ascsim.lang.adv.formulas import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    axpy,
    ceil,
    clamp_max,
    clamp_min,
    cos,
    cosh,
    digamma,
    erf,
    erfc,
    exp,
    faster_gelu,
    faster_gelu_v2,
    floor,
    fmod,
    frac,
    geglu,
    gelu,
    lgamma,
    log,
    log2,
    log10,
    power,
    reglu,
    round,
    sigmoid,
    sign,
    silu,
    sin,
    sinh,
    swiglu,
    swish,
    tan,
    tanh,
    trunc,
    xor,
)
from ascsim.lang.adv.matmul import Matmul, register_matmul
from ascsim.lang.adv.matmul_config import get_mdl_config, get_normal_config
from ascsim.library.matmul.config import MatmulConfig, MatmulType
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.reduce import ReducePattern

__all__ = [
    "Matmul", "MatmulConfig", "MatmulType", "ReducePattern", "TCubeTiling", "acos", "acosh", "asin", "asinh", "atan",
    "atanh", "axpy", "broadcast", "ceil", "clamp_max", "clamp_min", "cos", "cosh", "digamma", "erf", "erfc", "exp",
    "faster_gelu", "faster_gelu_v2", "floor", "fmod", "frac", "geglu", "gelu", "get_mdl_config", "get_normal_config",
    "lgamma", "log", "log2", "log10", "power", "reduce_max", "reduce_min", "reduce_sum", "register_matmul", "reglu",
    "round", "sigmoid", "sign", "silu", "sin", "sinh", "swiglu", "swish", "tan", "tanh", "trunc", "xor",
]  # fmt: skip
