"""What pyasc's compiler would know: of the whole kernel, and of the place that one core has reached in it."""

from contextvars import ContextVar
from typing import Any

from attrs import define, field

from ascsim.base.errors import KernelError
from ascsim.lang.tracer import current, here
from ascsim.pyasc.dtypes import DataType
from ascsim.recorder.request import KernelType
from ascsim.recorder.shared import StartAgain


@define
class Compilation:
    """The compiler sees the whole kernel first. We learn of it as it runs, and then start the recording again."""

    inserts_sync: bool | None  # None until a LocalTensorAuto turns it on
    type_with_matmul: KernelType | None  # unless the type is declared, or the kernel names no Matmul
    constants: dict[object, dict[str, Any]] = field(factory=dict)  # of the first call of each function

    def meet_automatic_tensor(self) -> None:
        if self.inserts_sync is None:
            self.inserts_sync = True
            raise StartAgain(current().core.shared.kernel_type)

    def meet_cube(self) -> None:
        if self.type_with_matmul not in (None, current().core.shared.kernel_type):
            raise StartAgain(self.type_with_matmul)


@define
class Progress:
    compilation: Compilation
    turns: tuple[int, ...] = ()  # of the unrolled loops that it is in
    addressed: DataType | None = None  # the type of the last tensor whose address it took
    system_workspace: Any = None

    @property
    def drops_sync(self) -> bool:
        """With insert_sync the compiler erases the kernel's own flags and barriers."""
        return bool(self.compilation.inserts_sync) and current().core.kind == "AIV"


running: ContextVar[Progress] = ContextVar("progress")


def progress() -> Progress:
    if (found := running.get(None)) is None:
        raise KernelError("this call only works inside a running kernel. Launch it with kernel[block_dim](...).")
    return found


def warn_of_trap(message: str) -> None:
    """Where pyasc compiles something else than the source seems to say."""
    here().report("unsupported", message, "warning")
