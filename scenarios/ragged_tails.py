"""What does each realisation of a ragged tail cost, for each row operator?"""

import ascsim
from ascsim import plots

TAILS = ["mask", "split", "scalar"]


def scenario(operator, rows, cols):
    cols += cols % 2 * (operator == "rope")
    return {"workload": operator, "chip": "Ascend910B1", "problem": {"rows": rows, "cols": cols, "dtype": "fp16"}}


def main():
    print("Simulated times; a ratio above 1 is a loss. Only the mask kernels of some operators are validated.\n")
    print(f"{'operator':14}{'shape':>12}{'mask':>13}{'split / mask':>14}{'scalar / mask':>15}")
    for operator in ("rms_norm", "layer_norm", "softmax", "swiglu", "gelu_residual", "rope"):
        for shape in ((17, 65), (257, 1538), (1024, 4097), (129, 768)):
            table = scenario(operator, *shape)
            mask, split, scalar = (ascsim.run(table | {"mapping": {"tail": tail}}).duration_us for tail in TAILS)
            size = f"{shape[0]} x {table['problem']['cols']}"
            print(f"{operator:14}{size:>12}{mask:10.2f} µs{split / mask:14.3f}{scalar / mask:15.3f}")

    widths = ascsim.sweep(scenario("rms_norm", 1024, 512), {"problem.cols": range(500, 531), "mapping.tail": TAILS})
    axes = plots.sweep_lines(widths)
    axes.set_title("rms_norm on 1,024 rows, across an alignment boundary", loc="left")
    plots.save(axes, "out/ragged_tails.png")


if __name__ == "__main__":
    main()
