"""The profiler's operator for the recurrent gated delta rule."""

from math import prod

from ascsim.workloads.profiled import Reader, Tensor, Translation, even_split


def _rgdr(inputs: list[Tensor], y: Tensor) -> Translation:
    shapes = [tensor.plain_shape for tensor in inputs]
    (tokens, nk, dk), (_, nv, dv), (entries,) = shapes[0], shapes[2], shapes[5]
    g, gk, accepted = (shapes[i] if i < len(shapes) else () for i in (7, 8, 9))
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


OPERATORS: dict[str, Reader] = {"recurrentgateddeltarule": _rgdr}
