"""What does fusing SwiGLU into the experts' first matmul save? In bf16, and in int8 with its requantisation."""

import ascsim

WIDTH, HIDDEN, EXPERTS, TOP_K = 768, 2048, 16, 4
INT8 = {"dtype": "int8", "dequant": "per_token", "format_b": "NZ"}


def experts(tokens: int, dtype: str, fused: bool) -> dict[str, object]:
    """From the permuted rows to the end of the second matmul, which finds its input in L2 either way."""
    is_int8 = dtype == "int8"
    product = {
        "group_list": {"tokens": tokens, "experts": EXPERTS, "top_k": TOP_K},
        "dtype": dtype,
        "out_dtype": "bf16",
    }
    product |= INT8 if is_int8 else {}
    first = product | {"n": 2 * WIDTH, "k": HIDDEN}
    if fused:
        steps = [("gate_up", "grouped_matmul", first | {"activation": "swiglu", "out_dtype": dtype})]
    else:
        rows = {"rows": tokens * TOP_K, "cols": WIDTH, "dtype": "bf16"}
        steps = [
            ("gate_up", "grouped_matmul", first),
            ("swiglu", "dequant_swiglu_quant" if is_int8 else "swiglu", rows),
        ]
    steps.append(("down", "grouped_matmul", product | {"n": HIDDEN, "k": WIDTH}))
    earlier = [None, *(name for name, _, _ in steps)]
    tables = [
        {"name": name, "workload": workload, "problem": problem, "reads": reads}
        for (name, workload, problem), reads in zip(steps, earlier, strict=False)
    ]
    return {"workload": "sequence", "chip": "910B3", "problem": {"steps": tables}}


if __name__ == "__main__":
    print(f"{'type':6}{'tokens':>7}{'apart µs':>11}{'fused µs':>11}{'saved':>9}")
    for dtype in ("bf16", "int8"):
        for tokens in (16, 1024):
            apart, fused = (ascsim.run(experts(tokens, dtype, fused)).duration_us for fused in (False, True))
            print(f"{dtype:6}{tokens:7,}{apart:11.1f}{fused:11.1f}{1 - fused / apart:9.1%}")
    print("The fused kernels have no published timing, so these gains are not validated.")
