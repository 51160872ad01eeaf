"""How many rows each of this chip's experts gets."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from attrs import frozen

from ascsim.base.arith import chunks
from ascsim.base.errors import ScenarioError
from ascsim.files.documents import folded_keys
from ascsim.files.records import Natural, Positive, Range, structure
from ascsim.files.text import fold
from ascsim.workloads.decoder.model import Experts
from ascsim.workloads.group_lists.reading import MAX_DRAWS, Routing, read_group_list
from ascsim.workloads.profiled import even_split

_WORDS = "uniform", "even"


@frozen
class Drawn:
    """As in a group list. The sizes come from the layer, and need not be given."""

    skew: Annotated[float, Range(0, 20)] = 0.0
    seed: Natural = 0
    tokens: Positive | None = None
    experts: Positive | None = None
    top_k: Positive | None = None


AnyRouting = Any


def read_routing(given: object, folder: Path) -> AnyRouting:
    """A word, a Drawn, or the rows of each expert."""
    if isinstance(given, str) and fold(given) in _WORDS:
        return fold(given)
    if isinstance(given, str) and not Path(given).suffix:
        raise ScenarioError(
            f"problem.routing: must be uniform, even, a table such as {{ skew = 1.0 }}, a list or a file, not '{given}'"
        )
    if isinstance(given, Mapping) and "file" not in folded_keys(given, "problem.routing"):
        return structure(Drawn, given, "problem.routing")
    try:
        return read_group_list({"group_list": given}, folder)["group_list"]
    except ScenarioError as error:  # under the key that the user wrote
        raise ScenarioError(str(error).replace("problem.group_list", "problem.routing")) from None


def local_rows(routing: AnyRouting, experts: Experts, tokens: int, chips: int) -> list[int]:
    """Of the chip with the most rows, since the others wait for it. `tokens` are those of all the `chips`."""
    slots, local = tokens * experts.top_k, experts.count // chips
    if not isinstance(routing, tuple):
        counts = _modelled(routing, experts, tokens, chips)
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


@lru_cache(maxsize=1)  # each kind of layer that has these experts asks, and a large draw takes seconds
def _modelled(routing: Drawn | Literal["uniform", "even"], experts: Experts, tokens: int, chips: int) -> list[int]:
    if routing == "even":
        local, of_each_chip = experts.count // chips, even_split(tokens * experts.top_k, chips)
        return [rows for total in of_each_chip for rows in even_split(total, local)]
    drawn = routing if isinstance(routing, Drawn) else Drawn()
    for key, own in (("tokens", tokens), ("experts", experts.count), ("top_k", experts.top_k)):
        if (given := getattr(drawn, key)) not in (None, own):
            raise ScenarioError(f"problem.routing.{key}: is {given}, but this layer has {own}. Leave it out.")
    if tokens * experts.count > MAX_DRAWS:
        raise ScenarioError(f'problem.routing: {tokens:,} tokens on all chips are too many to draw for. Use "even".')
    return Routing(tokens, experts.count, experts.top_k, drawn.skew, drawn.seed).counts()
