"""Queues, buffers and the TPipe."""

from typing import Any

from ascsim import lang
from ascsim.lang import HardEvent, TPosition
from ascsim.lang.tracer import here
from ascsim.pyasc.dtypes import DataType
from ascsim.pyasc.facades import Facade, lifted, lowered
from ascsim.pyasc.tensors import LocalTensor


class TQueBind(Facade, of=lang.TQueBind):
    """`alloc_tensor` and `deque` return a tensor of a type, or else fill in a tensor that they are given."""

    _position = TPosition.VECIN

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: int = 0, mask: int = 0
    ) -> None:
        super().__init__(src, dst, depth, mask)
        self._position = src if dst == TPosition.GM else dst

    def _handed(self, inner: lang.LocalTensor, target: DataType | LocalTensor) -> LocalTensor | None:
        if isinstance(target, DataType):
            return LocalTensor.at(inner, self._position)
        target.in_lang, target.position = inner, self._position
        return None

    def alloc_tensor(self, dtype: Any = None, tensor: Any = None) -> LocalTensor | None:
        target = dtype or tensor
        return self._handed(self.in_lang.alloc_tensor(_type_of(target)), target)

    def deque(
        self, dtype: Any = None, src_user_pos: Any = None, dst_user_pos: Any = None, tensor: Any = None
    ) -> LocalTensor | None:
        if isinstance(target := dtype or tensor, LocalTensor):
            self.in_lang._books.bring_forward(here(), target.in_lang.ref.buffer)
        return self._handed(self.in_lang.deque(_type_of(target), src_user_pos, dst_user_pos), target)


def _type_of(target: DataType | LocalTensor) -> Any:
    return lowered(target.dtype if isinstance(target, LocalTensor) else target)


class TQue(TQueBind, of=lang.TQue):
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0) -> None:
        self.in_lang, self._position = lang.TQue(pos, lowered(depth), lowered(mask)), pos


class TBuf(Facade, of=lang.TBuf):
    _position = TPosition.VECCALC

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.in_lang, self._position = lang.TBuf(pos), pos

    def get(self, dtype: DataType, len: Any = None, shape: Any = None) -> LocalTensor:
        tensor = LocalTensor.at(self.in_lang.get(dtype.in_lang, lowered(len) or None), self._position)
        tensor.shape = shape
        return tensor

    def get_with_offset(self, size: Any, buf_offset: Any, dtype: DataType) -> LocalTensor:
        return LocalTensor.at(self.in_lang.get_with_offset(*lowered((size, buf_offset, dtype))), self._position)


class TPipe(Facade, of=lang.TPipe):
    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Any:
        return lifted(self.in_lang.alloc_event_id(event))

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Any:
        return lifted(self.in_lang.fetch_event_id(event))

    def release_event_id(self, id: Any, event: HardEvent = HardEvent.V_S) -> None:
        self.in_lang.release_event_id(lowered(id), event)
