"""What is in models/estimates/: the scalar work of built-in kernels, and factors for a few instructions."""

from collections.abc import Mapping
from functools import cache

from ascsim.files.documents import read_document
from ascsim.files.inputs import unnoted
from ascsim.files.records import structure
from ascsim.files.shipped import shipped
from ascsim.hardware.chip import Figure


@cache
def estimates(kernel: str) -> Mapping[str, int]:
    """The values in one file. Each has its unit, its kind and its source there."""
    with unnoted():  # they count as part of ascsim
        entries = read_document(shipped(f"models/estimates/{kernel}.toml"))
    return {key: structure(Figure, entry, f"{kernel}.{key}").value for key, entry in entries.items()}
