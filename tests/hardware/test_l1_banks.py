"""Loads from a bank of L1 that is being refilled, worked out on paper."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import PAPER, E, P, sync

SLOT, BANK = 8192, 256 << 10
ALONE = 2 + SLOT / 256


def load_cycles(addresses, loads_per_fill):
    def kernel(x):
        for address in addresses:
            slot = asc.LocalTensor(asc.half, P.A1, address, SLOT // 2)
            asc.data_copy(slot, asc.GlobalTensor(x), SLOT // 2)
            sync(E.MTE2_MTE1)
            for _ in range(loads_per_fill):
                asc.load_tile(asc.LocalTensor(asc.half, P.A2, 0, SLOT // 2), slot, 64, 64, 64)
            sync(E.MTE1_MTE2)

    chip = PAPER.override({"l1_conflict_share": 0.5, "mte1_latency_cycles": 0})
    run = ascsim.launch(kernel, ascsim.Placeholder(SLOT // 2, "fp16"), chip=chip, checks="cheap", auto_sync=False)
    return run.summary.pipes()["mte1_us"] * 1000 / (len(addresses) * loads_per_fill)


@pytest.mark.parametrize(
    ("addresses", "loads_per_fill", "factor"),
    [((0, 0), 1, 1), ((0, BANK), 1, 1), ((0, SLOT), 1, 1.5), ((BANK, BANK + SLOT), 4, 1.125)],
)
def test_two_slots_in_one_bank_slow_each_other(addresses, loads_per_fill, factor):
    assert load_cycles(addresses, loads_per_fill) == pytest.approx(ALONE * factor)
