"""Which grouped-matmul policy is best as routing skew grows?"""

from pathlib import Path

import ascsim
from ascsim import plots


def main():
    schedulers = ["diagonal", "swat", "row_major", "column_major", "swizzle", "longest_first"]
    skews = [0, 0.5, 1, 1.5, 2, 3]
    found = ascsim.sweep(
        Path(__file__).with_name("moe_layer.toml"), {"problem.group_list.skew": skews, "mapping.scheduler": schedulers}
    )
    for skew in skews:
        times = {
            row["mapping.scheduler"]: row["duration_us"] for row in found.rows if row["problem.group_list.skew"] == skew
        }
        best = min(times, key=times.get)
        gain = 1 - times[best] / times["diagonal"]
        print(f"skew {skew:3}: {best:14} {times[best]:6.1f} µs, {gain:5.1%} less than the vendor's diagonal")
    print(*found.to_dict()["accuracy"])
    plots.save(plots.sweep_lines(found), "out/moe_policy_by_skew.png")


if __name__ == "__main__":
    main()
