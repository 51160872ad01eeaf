"""Validates the shipped models, and rewrites what depends on the outcome. Run it after any change to timing."""

import json
from pathlib import Path

import ascsim
from ascsim import plots
from ascsim.files.text import write_text

ROOT = Path(__file__).resolve().parent.parent

found = ascsim.validate()
print(found)
groups = ",\n".join(map(json.dumps, found.accuracy_table()["groups"]))
write_text(ROOT / "models/accuracy.json", f'{{"groups": [\n{groups}\n]}}\n')
plots.save(plots.accuracy(found), ROOT / "docs/images/accuracy.png")
