"""Reading group lists from files, and drawing them."""

from typing import Literal

MAX_GROUPS = 65_536
GroupListType = Literal["count", "cumsum", "sparse"]
