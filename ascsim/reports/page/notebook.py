"""The page, as the output of a notebook's cell."""

from html import escape

from attrs import frozen


@frozen(repr=False)
class Frame:
    """Each has a document of its own, which cannot reach the notebook, so any number can stand side by side."""

    _html: str
    _height: int

    def _repr_html_(self) -> str:
        style = escape(f"width:100%;height:{self._height}px;border:1px solid #ccc;background:#fff")
        page = escape(self._html)
        return f'<iframe title="ascsim" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return "<a page that a notebook shows; elsewhere, use write_html>"
