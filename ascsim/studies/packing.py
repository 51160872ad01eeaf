"""A job as bytes, for a worker process."""

import io
import linecache
import marshal
import pickle
from types import CodeType
from typing import Any

import cloudpickle


class CannotTravel(Exception):
    """A job holds something that exists only in this process, such as a lock or a module made on the fly."""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle drops where a script's functions were written, which a kernel's sites and buffer names need."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return _code, (marshal.dumps(obj), linecache.getlines(obj.co_filename))
        return super().reducer_override(obj)


def _code(data: bytes, lines: list[str]) -> CodeType:
    code: CodeType = marshal.loads(data)
    linecache.cache[code.co_filename] = 0, None, lines, code.co_filename  # a notebook's cell is in no file
    return code


def packed(job: object) -> bytes:
    data = io.BytesIO()
    try:
        _Pickler(data).dump(job)
    except (pickle.PicklingError, AttributeError, TypeError):
        raise CannotTravel from None
    return data.getvalue()


def unpacked(job: bytes) -> Any:
    try:
        return pickle.loads(job)
    except (ImportError, AttributeError):
        raise CannotTravel from None
