"""Replays the published profiles of whole layers, and prints how far each total is from the chip's.

python benchmarks/layers_accuracy.py [PART_OF_AN_ID ...]
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import ascsim
from ascsim.files.shipped import shipped
from ascsim.files.tables import write_csv

COLUMNS = {
    "Type": "type",
    "Duration(us)": "duration_us",
    "Input Shapes": "input_shapes",
    "Input Data Types": "input_dtypes",
    "Input Formats": "input_formats",
    "Output Shapes": "output_shapes",
    "Output Data Types": "output_dtypes",
}


def read_layers():
    layers = map(json.loads, shipped("models/layers.jsonl").read_text("utf-8").splitlines())
    return {layer["id"]: layer for layer in layers}


def replayed(layer):
    """The report of `compare --in-order`, on a capture of that layer alone."""
    chip = ascsim.load_chip(layer["chip"]).override(layer.get("hardware", {}))
    with TemporaryDirectory() as folder:
        path = Path(folder, "kernel_details.csv")
        write_csv(path, [{column: op.get(key) for column, key in COLUMNS.items()} for op in layer["ops"]])
        return ascsim.compare(path, chip, in_order=True).to_dict()


def error_of(report):
    return report["simulated_us"] / report["covered_us"] - 1


if __name__ == "__main__":
    print(f"{'layer':22}{'covered':>9}{'measured µs':>13}{'simulated µs':>14}{'error':>8}")
    for name, layer in read_layers().items():
        if any(part in name for part in sys.argv[1:] or [""]):
            report = replayed(layer)
            times = f"{report['covered_us']:13,.0f}{report['simulated_us']:14,.0f}"
            print(f"{name:22}{report['covered_share']:9.0%}{times}{error_of(report):+8.1%}", flush=True)
