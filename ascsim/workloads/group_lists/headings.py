"""What the headings of a group list's table mean. Each pattern is for a whole heading, once it is folded."""

import re
from collections.abc import Sequence

_ID = r"(_?(id|idx|index|no\.?|num|number))?"
_RUNNING = r"(cum_?sums?|cumulative|cum?|prefix_sums?|running_total)"
_FILLER = r"(tokens?|rows?|sizes?|counts?|sums?|totals?|experts?|groups?|list|(seq_?)?lens|num|m|of|per)"

SIZES = re.compile(r"((num|n|group|token|expert)_)?(tokens?|rows?|sizes?|counts?|list|m)(_(per_expert|counts?|num))?")
SUMS = re.compile(rf"({_FILLER}_)*{_RUNNING}(_{_FILLER})*|[^非不比率%]*(累[计加]|前缀和)[^比率%]*")
NOT_SIZES = re.compile(
    rf"(.*[\W_])?({_RUNNING}|offsets?|starts?|ends?|indptr|percent(age)?|pct|share|ratio|%)([\W_].*)?"
)
EXPERTS = re.compile(rf"((logical|physical|local|global|routed)_)?(expert|group){_ID}|e_?id|专家(编号|id)?")
PLACES = re.compile(r"id|idx|index")  # they are experts only if nothing else is
LAYERS = re.compile(rf"((moe|decoder|hidden)_)?layers?({_ID}|_name)|层")
OTHER_AXES = re.compile(rf"((ep|dp|tp)_)?(step|rank|iter|iteration|batch|pass|device){_ID}")
ONE_EXPERT = re.compile(r"(?:e|g|exp|expert|group|专家)?_?(\d{1,5})")


def find(header: Sequence[str], *patterns: re.Pattern[str]) -> list[int]:
    """The columns that fit the first pattern that any fits."""
    found = ([i for i, name in enumerate(header) if pattern.fullmatch(name)] for pattern in patterns)
    return next(filter(None, found), [])


def is_known(name: str) -> bool:
    """Whether it is a heading that means something here, and no phrase that only contains one."""
    is_word = bool(re.fullmatch(r"[^\W_]+", name))
    return bool(find([name], SIZES, SUMS, EXPERTS, LAYERS, OTHER_AXES, ONE_EXPERT, *[NOT_SIZES] * is_word))
