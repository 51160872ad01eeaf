"""The profiler's operators for the recurrent gated delta rule."""

from math import prod

from ascsim.workloads.profiled import Reader, Tensor, Translation, even_split


def _rgdr(inputs: list[Tensor], y: Tensor) -> Translation:
    shapes = [tensor.plain_shape for tensor in inputs]
    (tokens, nk, dk), (_, nv, dv), (entries,) = shapes[0], shapes[2], shapes[5]
    g, gk, accepted = _optional(shapes[7:])
    leads_with_offset = (
        inputs[0].dtype == "bf16" and entries > 1 and tokens >= entries - 1
    )  # as the A2 kernel's list does
    sequences = accepted[0] if accepted else entries - leads_with_offset
    problem = {
        "seq_lens": even_split(tokens, sequences),
        "nk": nk,
        "nv": nv,
        "dk": dk,
        "dv": dv,
        "state_dtype": inputs[4].dtype,
    }
    problem |= {"g": bool(g), "gk": "none" if not gk else "per_channel" if prod(gk) >= tokens * nv * dk else "per_head"}
    return Translation("rgdr", problem, f"lengths are not recorded, so it is taken to have {sequences} equal sequences")


def _optional(shapes: list[tuple[int, ...]]) -> tuple[tuple[int, ...], ...]:
    """g, gk and the accepted counts. Some captures keep no place for one that is absent, so ranks tell them apart."""
    gates = [shape for shape in shapes if len(shape) != 1]
    g, gk, *_ = [(), *gates] if gates and len(gates[0]) == 3 else [*gates, (), ()]
    return g, gk, next((shape for shape in shapes if len(shape) == 1), ())


def _v310(inputs: list[Tensor], y: Tensor) -> Translation:
    return _rgdr(inputs, y)._replace(mapping={"kernel": "v310"})


OPERATORS: dict[str, Reader] = {"recurrentgateddeltarule": _rgdr, "recurrentgateddeltarulev310": _v310}
