"""What a scalar read returns in a timing-only run."""

from typing import NoReturn, Self

from ascsim.base.errors import UnknownValueError


class Unknown:
    """Flows through arithmetic and into instructions, but cannot steer control flow or an address."""

    __array_ufunc__ = None  # so that NumPy scalars defer to us

    def __init__(self, origin: str) -> None:
        self.origin = origin

    def _same(self, *_: object) -> Self:
        return self

    def _refuse(self) -> NoReturn:
        raise UnknownValueError(
            f"the kernel branches on, indexes with, or converts a value read {self.origin}, "
            "but this run is timing only and "
            "never computed it. Pass that tensor as a NumPy array, not a Placeholder; if the value is computed on "
            "the chip, or the kernel also writes that tensor, pass arrays for every tensor."
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __pos__ = __abs__ = cast = _same
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __pow__ = __rpow__ = _same
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __invert__ = _same
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __lt__ = __le__ = __gt__ = __ge__ = _same
    __eq__ = __ne__ = _same  # type: ignore[assignment]
    __bool__ = __index__ = __int__ = __float__ = __hash__ = _refuse

    def __format__(self, _: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"<unknown value read {self.origin}>"
