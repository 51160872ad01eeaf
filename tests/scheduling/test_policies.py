from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascsim
from ascsim import scheduling
from ascsim.scheduling import Grid, SwatScheduler, Tile
from ascsim.scheduling.heads import POLICIES
from ascsim.scheduling.swat import balanced_height, swat_outcome
from tests.support import golden, grouped

CASES = golden("swat_cases")


def outcome_of(row):
    grid = Grid([tuple(group) for group in row["groups"]], row["cores"], row["base_m"], row["base_n"])
    return swat_outcome(grid, row["explicit_split"] or row["tail_split"], row["tail_align"], row["balance_m"])


def test_swat_on_every_golden_row():
    for row in (row for row in CASES if row["exact_once"]):
        found = outcome_of(row)
        assert [[list(tile) for tile in own] for own in found.schedule] == row["tiles"], row["id"]
        assert (list(found.factors), found.end_core) == (row["split"], row["end_core"]), row["id"]
        assert found.empty_pieces == row["empty_pieces"], row["id"]


@pytest.mark.parametrize("row", [row for row in CASES if not row["exact_once"]], ids=lambda row: row["id"])
def test_a_split_that_loses_work_is_refused(row):
    with pytest.raises(ascsim.ScenarioError, match=f"{row['missing']:,} output elements would be lost"):
        outcome_of(row)


def drive(row, core):
    """The original kernel's loop."""
    scheduler = SwatScheduler(row["base_m"], row["base_n"], core, row["cores"])
    scheduler.set_tail_align(*row["tail_align"])
    for group, shape in enumerate(row["groups"]):
        if min(shape) <= 0:
            continue
        height = balanced_height(shape[0], row["base_m"]) if row["balance_m"] else row["base_m"]
        scheduler.update_base_m(height)
        scheduler.update_next_problem(shape)
        declined = row["tail_split"] == "kernel" and scheduler.get_end_block_idx() + 1 > row["cores"] // 2
        if group == len(row["groups"]) - 1 and row["tail_split"] != "off" and not declined:
            scheduler.update_tail_tile(*row["explicit_split"] or ())
        while (index := scheduler.get_tile_idx()) is not None:
            m, n, m_shift, n_shift = scheduler.get_block_shape(index)
            if m:
                yield [group, index[0] * height + m_shift, index[1] * row["base_n"] + n_shift, m, n]


def test_the_per_core_object_on_every_golden_row():
    for row in (row for row in CASES if row["exact_once"]):
        assert [list(drive(row, core)) for core in range(row["cores"])] == row["tiles"], row["id"]


@pytest.mark.parametrize(
    "policy",
    [
        *(
            partial(scheduling.swat, tail_split=split, tail_align=(1, 16), balance_m=True)
            for split in ("off", "kernel", "auto")
        ),
        *(
            partial(order, carry_over=carry)
            for order in (scheduling.diagonal, scheduling.row_major, scheduling.column_major, scheduling.swizzle)
            for carry in (True, False)
        ),
        partial(scheduling.swizzle, offset=2, direction=1),
        partial(scheduling.diagonal, task_n=96),
        partial(scheduling.windows, window=(3, 2), task_n=64),
        partial(scheduling.blocked, block=(64, 96)),
        scheduling.longest_first,
    ],
)
@given(
    st.lists(st.integers(0, 400), min_size=1, max_size=4),
    st.integers(1, 400),
    st.integers(1, 36),
    st.sampled_from([16, 48, 256]),
)
def test_every_policy_covers_each_element_once(policy, sizes, n, cores, base):
    schedule = policy(Grid([(m, n, 64) for m in sizes], cores, base, 32))
    cover = [np.zeros((m, n), int) for m in sizes]
    for group, row, column, height, width in (tile for own in schedule for tile in own):
        assert 0 < height <= sizes[group] - row
        assert 0 < width <= n - column
        cover[group][row : row + height, column : column + width] += 1
    assert len(schedule) == cores
    assert all((counts == 1).all() for counts in cover)


@pytest.mark.parametrize("name", POLICIES)
@given(st.lists(st.integers(0, 8), min_size=1, max_size=9), st.integers(1, 12), st.integers(1, 48))
def test_every_head_is_dealt_once(name, lengths, heads, cores):
    dealt = sorted(task for own in POLICIES[name](lengths, heads, cores) for task in own)
    assert dealt == [(sequence, head) for sequence, length in enumerate(lengths) if length for head in range(heads)]


def test_a_users_own_scheduler_runs_and_is_checked():
    def all_on_one(grid):
        tiles = [Tile(group, 0, 0, m, n) for group, (m, n, _) in enumerate(grid.groups) if m]
        return [tiles] + [[]] * (grid.cores - 1)

    result = ascsim.run(grouped(mapping={"scheduler": all_on_one}), verify=True)
    assert result.verification.passed
    assert result.to_dict()["balance"]["idle_cores"] == 23
    with pytest.raises(ascsim.ScenarioError, match="never computed"):
        ascsim.plan(grouped(mapping={"scheduler": lambda grid: [own[1:] for own in all_on_one(grid)]}))
