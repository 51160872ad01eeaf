"""What a release offered, every later one offers."""

import re

from tests.support import ROOT
from tests.support.interface import interface

RELEASED = set((ROOT / "tests/data/interface.txt").read_text("utf-8").splitlines())


def test_every_name_parameter_flag_and_report_key_is_still_there():
    present = interface()
    as_if_required = {re.sub(r" = .*\)$", ")", line) for line in present}  # gaining a default breaks nothing
    assert sorted(RELEASED - present - as_if_required) == []
    required = [re.fullmatch(r"(.*)\([\w: ]+\)", line) for line in present - RELEASED]
    assert [found[0] for found in required if found and found[1] in RELEASED] == []  # no new parameter lacks a default
