"""What the headings of a group list's table mean. Each pattern is for a whole heading, once it is folded."""

import re
from collections.abc import Sequence

_ID = r"(_?(id|idx|index|no\.?|num|number))?"

SIZES = re.compile(r"((num|n|group|token|expert)_)?(tokens?|rows?|sizes?|counts?|list|m)(_(per_expert|counts?|num))?")
SUMS = re.compile(r"(.*[\W_])?(cum_?sums?|cumulative|cum?|prefix_sums?|running_total)([\W_].*)?|.*(累[计加]|前缀和).*")
NOT_SIZES = re.compile(r"(.*[\W_])?(offsets?|starts?|ends?|indptr|percent(age)?|pct|share|ratio|%)([\W_].*)?")
EXPERTS = re.compile(rf"((logical|physical|local|global|routed)_)?(expert|group){_ID}|e_?id|专家(编号|id)?")
PLACES = re.compile(r"id|idx|index")  # they are experts only if nothing else is
LAYERS = re.compile(rf"((moe|decoder|hidden)_)?layers?({_ID}|_name)|层")
OTHER_AXES = re.compile(rf"((ep|dp|tp)_)?(step|rank|iter|iteration|batch|pass|device){_ID}")
ONE_EXPERT = re.compile(r"(?:e|g|exp|expert|group|专家)?_?(\d{1,5})")


def find(header: Sequence[str], *patterns: re.Pattern[str]) -> list[int]:
    """The columns that fit the first pattern that any fits."""
    found = ([i for i, name in enumerate(header) if pattern.fullmatch(name)] for pattern in patterns)
    return next(filter(None, found), [])


def is_understood(header: Sequence[str]) -> bool:
    return bool(find(header, SIZES, SUMS, NOT_SIZES, EXPERTS, LAYERS, OTHER_AXES, ONE_EXPERT))
