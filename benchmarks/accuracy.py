"""Prints the figures of docs/accuracy.md, and rewrites what depends on them. Run it after any change to timing."""

from pathlib import Path

import ascsim
from ascsim import plots
from ascsim.files.text import write_text
from ascsim.hardware.accuracy import table_text
from ascsim.studies.coverage import timings_of
from ascsim.studies.scores import errors, grouped

ROOT = Path(__file__).resolve().parent.parent
LARGE_ERRORS = {"known_tiling": 0.25, "rgdr": 0.15}  # and 0.5 elsewhere


def by_family(rows):
    print(f"\n{'Vendor kernels, sources left out':44}{'rows':>5}{'median':>8}{'90th':>7}{'bias':>7}")
    for family, own in sorted(grouped([row for row in rows if row["kind"] == "vendor operators"], "family").items()):
        print("{:44}{rows:5}{median_error:8.1%}{p90_error:7.0%}{bias:+7.0%}".format(family, **errors(own)))


def misses(left_out, shipped):
    print(f"\n{'Rows that miss':60}{'µs':>10}{'shipped':>9}{'left out':>10}")
    for without, row in zip(left_out, shipped, strict=True):
        if abs(row["error"]) > LARGE_ERRORS.get(row["suite"], 0.5):
            print(f"{row['id']:60}{row['measured_us']:10.1f}{row['error']:+9.0%}{without['error']:+10.0%}")


if __name__ == "__main__":
    found = ascsim.validate(leave_out_sources=True)
    write_text(ROOT / "models/accuracy.json", table_text(timings_of(found.rows, found.as_shipped.rows).values()))
    print(found.as_shipped, found, sep="\n\n")
    by_family(found.rows)
    misses(found.rows, found.as_shipped.rows)
    plots.save(plots.accuracy(found), ROOT / "docs/images/accuracy.png")
