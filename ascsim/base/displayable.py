"""What lets an outcome print as text, show in Jupyter, and become a DataFrame."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from pandas import DataFrame

SCHEMA = 1


class Displayable(ABC):
    __slots__ = ()
    _view: ClassVar[str]  # its entry in reports.views
    _main_table: ClassVar[str] = "rows"

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The report, as plain data."""

    def to_frame(self, table: str | None = None) -> "DataFrame":
        """One of the report's tables, by its key in `to_dict`. It needs pandas."""
        from ascsim.reports.views import as_frame

        return as_frame(self.to_dict(), table or self._main_table)

    def __str__(self) -> str:
        from ascsim.reports.views import as_text

        return as_text(self._view, self.to_dict())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from ascsim.reports.views import as_html

        return as_html(self._view, self.to_dict())
