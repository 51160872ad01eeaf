"""A small scenario for each built-in workload that has a kernel."""

import json
from typing import Any

from ascsim.files.documents import read_document
from ascsim.files.shipped import shipped


def starters() -> dict[str, Any]:
    return dict(read_document(shipped("scenarios/starters/by_workload.toml")))


def starter(workload: str, named: str) -> str:
    """The text of that scenario, with `named` as its workload."""
    table = starters()[workload]
    lines = [f'workload = "{named}"', f'chip = "{table["chip"]}"', "", "[problem]"]
    lines += [f"{key} = {json.dumps(value)}" for key, value in table["problem"].items()]
    return "\n".join([*lines, "", "[mapping]", "# `ascsim plan` lists the keys, as the host has chosen them.", ""])
