"""How many rows each of this chip's experts gets."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from attrs import frozen

from ascsim.base.arith import chunks, share
from ascsim.base.errors import ScenarioError
from ascsim.files.documents import folded_keys
from ascsim.files.records import Natural, Positive, Range, structure
from ascsim.files.text import fold
from ascsim.workloads.decoder.model import Experts
from ascsim.workloads.matmul import group_lists

_WORDS = "uniform", "even"


@frozen
class Drawn:
    """As in a group list. The sizes come from the layer, and need not be given."""

    skew: Annotated[float, Range(0, 20)] = 0.0
    seed: Natural = 0
    tokens: Positive | None = None
    experts: Positive | None = None
    top_k: Positive | None = None


Routing = Any


@contextmanager
def _as_routing() -> Iterator[None]:
    """Messages about a group list, under the key that the user wrote."""
    try:
        yield
    except ScenarioError as error:
        raise ScenarioError(str(error).replace("problem.group_list", "problem.routing")) from None


def read_routing(given: object, folder: Path) -> Routing:
    """A word, a Drawn, or the rows of each expert."""
    if isinstance(given, str) and fold(given) in _WORDS:
        return fold(given)
    if isinstance(given, Mapping) and "file" not in folded_keys(given, "problem.routing"):
        return structure(Drawn, given, "problem.routing")
    with _as_routing():
        return group_lists.read_group_list({"group_list": given}, folder)["group_list"]


def local_rows(routing: Routing, experts: Experts, tokens: int, chips: int) -> list[int]:
    """Of the chip with the most rows, since the others wait for it. `tokens` are those of all the `chips`."""
    slots, local = tokens * experts.top_k, experts.count // chips
    if not isinstance(routing, tuple):
        counts = _modelled(routing, experts, tokens)
    elif len(routing) == experts.count and sum(routing) != slots:
        raise ScenarioError(
            f"problem.routing: adds up to {sum(routing):,} rows, but {tokens:,} tokens that each pick "
            f"{experts.top_k} experts make {slots:,}"
        )
    elif len(routing) not in (experts.count, local):
        own = f", or for the {local} of this chip" * (chips > 1)
        raise ScenarioError(f"problem.routing: needs rows for each of {experts.count} experts{own}, not {len(routing)}")
    elif max(routing) > tokens or not 0 < sum(routing) <= slots:
        raise ScenarioError(
            f"problem.routing: {tokens:,} tokens can give an expert at most {tokens:,} rows, and 1 to {slots:,} in "
            f"all, not {max(routing):,} and {sum(routing):,}"
        )
    else:
        counts = list(routing)
    return max((counts[first : first + size] for first, size in chunks(len(counts), local)), key=sum)


def _modelled(routing: Drawn | Literal["uniform", "even"], experts: Experts, tokens: int) -> list[int]:
    if routing == "even":
        return [share(tokens * experts.top_k, experts.count, i)[1] for i in range(experts.count)]
    drawn = routing if isinstance(routing, Drawn) else Drawn()
    for key, own in (("tokens", tokens), ("experts", experts.count), ("top_k", experts.top_k)):
        if (given := getattr(drawn, key)) not in (None, own):
            raise ScenarioError(f"problem.routing.{key}: is {given}, but this layer has {own}. Leave it out.")
    with _as_routing():
        return group_lists.Routing(tokens, experts.count, experts.top_k, drawn.skew, drawn.seed).counts()
