"""The profiler's causal convolutions. Their later inputs come in several orders, so types tell them apart."""

from functools import partial
from math import prod

from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation, even_split


def _conv1d(kernel: str | None, inputs: list[Tensor], y: Tensor) -> Translation:
    x, weight, *others = inputs
    (*leading, channels), (width, weight_channels) = x.plain_shape, weight.plain_shape
    if channels != weight_channels or len(leading) not in (1, 2):
        raise Skip("only tokens by channels, with weights of width by channels, are modelled")
    tokens, present = prod(leading), [tensor for tensor in others if tensor.shape]
    lists = [tensor.shape[0] for tensor in present if tensor.type_name != x.type_name]
    sequences = leading[0] if len(leading) == 2 else _sequences(tokens, lists)
    problem = {"seq_lens": even_split(tokens, sequences), "channels": channels, "width": width, "dtype": x.dtype}
    problem["bias"] = any(t.shape == (channels,) and t.type_name == x.type_name for t in present)
    assumes = f"it is taken to have SiLU and {sequences} equal sequences, each with a state"
    return Translation("causal_conv1d", problem, assumes, {"kernel": kernel} if kernel else None)


def _sequences(tokens: int, lists: list[int]) -> int:
    """The list of starts has one entry more than there are sequences, and the other lists one for each."""
    if not lists or set(lists) == {tokens}:
        return tokens
    if len(lists) == 1 or max(lists) - min(lists) == 1:
        return max(lists) - 1
    raise Skip("its lists do not show how many sequences it has")


OPERATORS: dict[str, Reader] = {
    **dict.fromkeys(["causalconv1d", "causal_conv1d", "causalconv1dfn"], partial(_conv1d, None)),
    **dict.fromkeys(["causalconv1dupdate", "causal_conv1d_update"], partial(_conv1d, "update")),
}
