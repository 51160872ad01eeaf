"""`asc.runtime.config` and `asc.lib.runtime`. There is one device, and a launch has ended when it returns."""

from enum import Enum
from typing import Any

from ascsim.pyasc.facades import Lacking
from ascsim.pyasc.session import session

Backend = Enum("Backend", {"Model": "Model", "NPU": "NPU"})
KernelType = Enum(
    "KernelType",
    "AIV_ONLY AIC_ONLY MIX_AIV_HARD_SYNC MIX_AIC_HARD_SYNC MIX_AIV_1_0 MIX_AIC_1_0 MIX_AIC_1_1 MIX_AIC_1_2",
    start=0,
)
DeviceModuleType = Enum("DeviceModuleType", {"RT_MODULE_TYPE_AICORE": 4, "RT_MODULE_TYPE_VECTOR_CORE": 7})
DeviceInfoType = Enum("DeviceInfoType", {"INFO_TYPE_CORE_NUM": 3})

_PLATFORMS = "B1 B2 B2C B3 B4 B4-1 _9362 _9372 _9381 _9382 _9391 _9392"
Platform: Any = Enum(  # type: ignore[misc]
    "Platform", {f"Ascend910{end}".replace("-", "_"): f"Ascend910{end}" for end in _PLATFORMS.split()}
)


def set_platform(backend: Any, soc_version: Any = None, device_id: int | None = None, check: bool = True) -> None:
    """Both backends are the simulator."""
    Backend(backend)
    if soc_version is not None:
        session().ask_for_chip(Platform(soc_version).value)


def _get_soc_version() -> Any:
    if (name := session().chip.name) not in {platform.value for platform in Platform}:
        raise Lacking(f"a config.Platform for {name}, which pyasc does not support")
    return Platform(name)


def _device_info(module_type: Enum, info_type: Enum, device_id: int | None = None) -> int:
    chip = session().chip
    return chip.cube_cores if module_type is DeviceModuleType.RT_MODULE_TYPE_AICORE else chip.vector_cores


def answering(answer: object) -> Any:
    return lambda *args, **kwargs: answer


_WITH_NO_EFFECT = (
    "use_model use_npu set_device reset_device destroy_stream synchronize synchronize_device free_mem acl_init "
    "acl_finalize"
)

CONFIG = {"Backend": Backend, "Platform": Platform, "KernelType": KernelType, "set_platform": set_platform}
RUNTIME = {
    **dict.fromkeys(_WITH_NO_EFFECT.split(), answering(None)),
    **dict.fromkeys(["is_available", "is_initialized", "is_model"], answering(True)),
    **dict.fromkeys(["current_device", "default_device"], answering(0)),
    **dict.fromkeys(["current_stream", "create_stream"], answering("stream")),
    "Stream": str,
    "device_count": answering(1),
    "device_info": _device_info,
    "DeviceModuleType": DeviceModuleType,
    "DeviceInfoType": DeviceInfoType,
    "current_platform": lambda: session().chip.name,
    "get_soc_version": _get_soc_version,
    "set_soc_version": lambda platform: set_platform(Backend.Model, platform),
}
