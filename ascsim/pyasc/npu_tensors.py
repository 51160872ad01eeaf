"""In place of torch_npu: a tensor that a script puts on the device "npu" is a CPU tensor."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from ascsim.pyasc.runtime import answering
from ascsim.pyasc.session import session

NPU = SimpleNamespace(
    **dict.fromkeys(["synchronize", "set_device", "empty_cache", "manual_seed", "manual_seed_all"], answering(None)),
    is_available=answering(True),
    device_count=answering(1),
    current_device=answering(0),
    current_stream=answering(SimpleNamespace(npu_stream="stream", synchronize=answering(None))),
    get_device_name=lambda device=None: session().chip.name,
)


def _on_cpu(argument: Any) -> Any:
    return "cpu" if isinstance(argument, str) and re.fullmatch(r"npu(:\d+)?", argument) else argument


@contextmanager
def npu_on_cpu(torch: Any) -> Iterator[None]:
    class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            return function(*map(_on_cpu, args), **{name: _on_cpu(value) for name, value in (kwargs or {}).items()})

    torch.npu, torch.Tensor.is_npu = NPU, True
    torch.Tensor.npu = lambda tensor, *args, **kwargs: tensor.clone()  # a copy, as a move to a device is
    try:
        with Mode():
            yield
    finally:
        del torch.npu, torch.Tensor.npu, torch.Tensor.is_npu
