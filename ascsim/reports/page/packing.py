"""The page's data as one compressed string, which script/unpack.js opens.

It is a length, that many bytes of JSON, and then the columns of whole numbers that the JSON refers to. A column is
stored by planes, all its lowest bytes first, because a loop's times and offsets then repeat and compress well.
"""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from ascsim.hardware.costs import TICKS
from ascsim.program.pattern import Ints


@frozen(eq=False)
class Column:
    values: Ints
    rises: bool = False  # whether neighbours are close, so that their differences are stored

    @classmethod
    def of(cls, parts: Iterable[Ints], rises: bool = False) -> "Column":
        return cls(np.concatenate([np.zeros(0, np.int64), *parts]), rises)


def ticks(cycles: ArrayLike) -> Ints:
    """The page keeps every time in these, as the engines do."""
    return np.asarray(np.rint(np.multiply(cycles, TICKS)), np.int64)


def packed(contents: dict[str, Any]) -> str:
    planes: list[bytes] = []

    def stored(column: Column) -> dict[str, Any]:
        values = np.diff(column.values, prepend=0) if column.rises else column.values
        signless = ((values << 1) ^ (values >> 63)).astype("<u8")
        width = (int(signless.max(initial=0)).bit_length() + 7) // 8
        planes.append(signless.view(np.uint8).reshape(-1, 8).T[:width].tobytes())
        is_small = bool(np.abs(column.values).max(initial=0) < 1 << 31)
        return {"$column": len(values), "width": width, "rises": column.rises, "isSmall": is_small}

    text = json.dumps(contents, default=stored, separators=(",", ":"), allow_nan=False).encode()
    return b64encode(zlib.compress(b"".join([len(text).to_bytes(4, "little"), text, *planes]))).decode()
