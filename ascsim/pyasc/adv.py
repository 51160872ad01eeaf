"""`asc.adv`: the high-level library."""

from collections.abc import Iterator
from math import prod
from typing import Any

from ascsim import lang
from ascsim.base.errors import KernelError
from ascsim.lang.adv import matmul
from ascsim.pyasc.control import Loop
from ascsim.pyasc.dtypes import float32, int32
from ascsim.pyasc.facades import Facade, call_lowered, exposed, lifted, lowered
from ascsim.pyasc.matmul_config import CONFIGS
from ascsim.pyasc.state import progress
from ascsim.pyasc.structs import Field, Struct
from ascsim.pyasc.tensors import LocalTensor


def _struct(record: Any) -> type[Struct]:
    types = {name: float32 if kind is float else int32 for name, kind in record.__annotations__.items()}
    return type(record.__name__, (Struct,), {name: Field(dtype, 0) for name, dtype in types.items()})


def _record(kind: Any, struct: Struct) -> Any:
    return kind(*(lowered(getattr(struct, name)) for name in kind._fields))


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


def softmax(
    dst: LocalTensor, sum: LocalTensor, max: LocalTensor, src: LocalTensor, tiling: Struct, *args: Any, **kwargs: Any
) -> None:
    """The shape is that of the source's ShapeInfo."""
    info = src.get_shape_info()
    if not (info.sizes and info.original_sizes):
        raise KernelError("softmax takes its shape from the source. Call set_shape_info on that first.")
    shape = [size for sizes in (info.sizes, info.original_sizes) for size in (prod(sizes[:-1]), sizes[-1])]
    record = _record(lang.adv.SoftmaxTiling, tiling)
    call_lowered(lang.adv.softmax, dst, sum, max, src, record, *args, **kwargs, shape=shape)


def rmsnorm(
    dst: LocalTensor, src: LocalTensor, gamma: LocalTensor, epsilon: Any, tiling: Struct, *args: Any, **kwargs: Any
) -> None:
    call_lowered(lang.adv.rmsnorm, dst, src, gamma, epsilon, _record(lang.adv.RmsNormTiling, tiling), *args, **kwargs)


_TILINGS = lang.adv.TCubeTiling, lang.adv.SoftmaxTiling, lang.adv.RmsNormTiling
_WRITTEN: list[Any] = [register_matmul, concat, extract, softmax, rmsnorm, *map(_struct, _TILINGS)]
_OURS = {name: getattr(lang.adv, name) for name in lang.adv.__all__} | CONFIGS
ADV = {name: exposed(thing) for name, thing in _OURS.items()} | {each.__name__: each for each in _WRITTEN}
