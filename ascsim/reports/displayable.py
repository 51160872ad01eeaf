"""What lets a study's outcome print as text, show in Jupyter, and become a DataFrame."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


class Displayable(ABC):
    __slots__ = ()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The report, as plain data."""

    def to_frame(self, table: str = "rows") -> "DataFrame":
        """One of the report's tables. It needs pandas."""
        from ascsim.reports.frames import report_frame

        return report_frame(self.to_dict(), table)

    def __str__(self) -> str:
        from ascsim.reports.views import as_text

        return as_text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from ascsim.reports.views import as_html

        return as_html(self)
