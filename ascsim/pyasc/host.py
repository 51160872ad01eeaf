"""`asc.lib.host`: the classes that find a Matmul's tiling."""

from enum import Enum
from types import SimpleNamespace
from typing import Any

from ascsim.base.dtypes import as_dtype
from ascsim.hardware.models import load_chip
from ascsim.lang import TPosition
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.tiler import classes, request
from ascsim.pyasc.facades import Facade, call_lowered, exposed
from ascsim.pyasc.session import session
from ascsim.pyasc.structs import Struct

_TYPES = "FLOAT FLOAT16 BF16 BFLOAT16 INT4 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64"
DataType: Any = Enum("DataType", {f"DT_{name}": as_dtype(name) for name in _TYPES.split()})  # type: ignore[misc]


class _Tiler(Facade, of=classes.MatmulApiTiling):
    def __getattr__(self, name: str) -> Any:
        method = super().__getattr__(name)
        return lambda *args, **kwargs: method(*map(_plain, args), **{key: _plain(kwargs[key]) for key in kwargs})

    def get_tiling(self, tiling: Struct) -> int:
        try:
            found = self.in_lang.get_tiling()
        except request.NoTilingError as error:
            session().warn(f"get_tiling returns -1: {error}")
            return -1
        for name, value in found._asdict().items():
            setattr(tiling, name, value)
        return 0

    def set_matmul_config_params(self, *args: Any, **kwargs: Any) -> None:
        record = next((each for each in (*args, *kwargs.values()) if isinstance(each, Facade)), None)
        call_lowered(self.in_lang.set_matmul_config_params, record or request.MatmulConfigParams(*args, **kwargs))

    def set_org_shape(self, *args: int, **kwargs: int) -> Any:
        return self.in_lang.set_org_shape(*args, **{name.replace("_ka_", "_k_"): size for name, size in kwargs.items()})


def _plain(argument: Any) -> Any:
    return argument.value if isinstance(argument, DataType) else argument


def _platform(soc_version: str | None = None) -> request.Platform:
    return request.Platform.of(session().chip if soc_version is None else load_chip(soc_version))


_PASSED_ON = (
    *(classes.MatmulApiTiling, classes.MultiCoreMatmulTiling, classes.BatchMatmulTiling, request.MatmulConfigParams),
    *(CubeFormat, request.DequantType, request.MatrixMadType, request.MatrixTraverse, request.ScheduleType),
    TPosition,
)
HOST = {thing.__name__: exposed(thing) for thing in _PASSED_ON} | {
    "DataType": DataType,
    "PlatformAscendC": request.Platform,
    "PlatformAscendCManager": SimpleNamespace(get_instance=_platform),
    "get_ascendc_platform": _platform,
}
