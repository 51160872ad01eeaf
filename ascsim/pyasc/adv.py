"""`asc.adv`: the high-level library."""

from collections.abc import Iterator
from typing import Any

from ascsim import lang
from ascsim.lang.adv import matmul
from ascsim.pyasc.control import Loop
from ascsim.pyasc.dtypes import int32
from ascsim.pyasc.facades import Facade, call_lowered, exposed, lifted
from ascsim.pyasc.matmul_config import CONFIGS
from ascsim.pyasc.state import progress
from ascsim.pyasc.structs import Field, Struct
from ascsim.pyasc.tensors import LocalTensor


def _struct(name: str, fields: tuple[str, ...]) -> type[Struct]:
    return type(name, (Struct,), {field: Field(int32, 0) for field in fields})


class MatmulIterator(Facade, Loop, of=matmul.MatmulIterator):
    def __iter__(self) -> Iterator[Any]:
        return map(lifted, self.in_lang)


def register_matmul(pipe: Facade, workspace: Facade, matmul: Facade, tiling: Struct | None = None) -> None:
    progress().compilation.meet_cube()
    call_lowered(lang.adv.register_matmul, pipe, workspace, matmul, tiling)


def concat(dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: Any) -> None:
    call_lowered(lang.concat, dst, src, tmp, repeat_time)


def extract(dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: Any) -> None:
    call_lowered(lang.extract, dst_value, dst_index, src, repeat_time)


_WRITTEN: list[Any] = [register_matmul, concat, extract, _struct("TCubeTiling", lang.adv.TCubeTiling._fields)]
_OURS = {name: getattr(lang.adv, name) for name in lang.adv.__all__} | CONFIGS
ADV = {name: exposed(thing) for name, thing in _OURS.items()} | {each.__name__: each for each in _WRITTEN}
