"""What the page is given: sources, folds and tiles. test_page.py has the page itself."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.reports.page.sources import source_files
from ascsim.reports.page.tiles import tiles_of
from tests.support import PAPER, floats, grouped, rgdr, ub
from tests.support.pages import page_data, source_line

KERNEL = """from ascsim import lang as asc


def kernel():
    asc.duplicate(asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64), 1.0, 64)  # as it ran
"""


def written(result):
    result.write_html("p.html")
    return page_data("p.html")


def test_the_source_is_that_of_the_run_and_only_an_old_result_reads_the_file():
    path = Path("k.py").absolute()
    path.write_text(KERNEL)
    result = ascsim.launch(runpy.run_path(str(path))["kernel"])
    path.write_text(KERNEL.replace("as it ran", "edited"))
    for sources, words in ((result.plan.sources, "as it ran"), ({}, "edited")):
        data = written(evolve(result, plan=evolve(result.plan, sources=sources)))
        assert source_line(data, f"{path}:5").endswith(words)
        assert data["files"][0]["mayHaveChanged"] == (not sources)


def test_an_old_result_reads_no_file_but_a_source():
    plan = evolve(ascsim.plan(rgdr()), sources={})
    Path("notes.txt").write_text("private")
    Path("folder.py").mkdir()
    assert [file["lines"] for file in source_files(["notes.txt", "folder.py", "absent.py"], [plan])] == [[]] * 3


@given(
    st.text(st.sampled_from([*"ab1 \t\n\f\\\"'/*#<({=", "\u2028", "核"]), min_size=1), st.sampled_from([".py", ".cpp"])
)
def test_colouring_keeps_every_character_on_its_line(text, suffix):
    plan = type("Plan", (), {"sources": {suffix: text}})
    (file,) = source_files([suffix], [plan])
    assert ["".join(piece for _, piece in line) for line in file["lines"]] == text.removesuffix("\n").split("\n")


def test_cores_fold_unless_their_times_or_their_lines_differ():
    def kernel(x):
        block = asc.get_block_idx()
        asc.data_copy(ub(0, 8192), asc.GlobalTensor(x), [8192, 8000, 4096, 4096, 8192][block])
        if block == 4:
            asc.duplicate(ub(32768, 8), 0.0, 8)

    assert written(ascsim.launch(kernel, floats(8192), chip=PAPER, block_dim=5))["folds"] == [[0, 1], [2, 3], [4]]


def labelled(plan):
    """(core, instruction, GM offset in elements, tile or None) for each row that does work."""
    program, tiles = plan.program, tiles_of(plan)
    for index, core in enumerate(program.cores):
        offsets = dict(zip(program.gm_rows(core).tolist(), core.offsets.tolist(), strict=True))
        for row in np.flatnonzero(program.is_work[core.ids]).tolist():
            instruction, number = program.instruction(index, row), tiles.by_row[index][row]
            offset = offsets[row] // instruction.gm.dtype.sizeof() if instruction.gm else None
            yield core, instruction, offset, tiles.names[number] if number >= 0 else None


@settings(max_examples=12)
@given(
    st.lists(st.sampled_from([0, 1, 70, 150]), min_size=2, max_size=4).filter(any),
    st.sampled_from([{}, {"dtype": "int8", "dequant": "per_token"}, {"format_b": "NZ", "bias": True}]),
    st.sampled_from(["diagonal", "swat", "column_major"]),
)
def test_tiles_and_experts_are_those_that_the_addresses_give(sizes, keys, scheduler):
    mapping = {"cores": 3, "scheduler": scheduler, "base_m": 64, "base_n": 128}
    plan, tops = ascsim.plan(grouped(mapping=mapping, group_list=sizes, **keys)), np.cumsum([0, *sizes])
    macs = {}
    for _, instruction, offset, tile in labelled(plan):
        tensor = instruction.gm and instruction.gm.buffer.name
        if tensor == "weight":
            assert tile == f"expert {offset // (320 * 256)}"
        elif tensor == "y":
            expert, top, bottom, left, right = (int(word) for word in tile.replace(",", "").split() if word.isdigit())
            assert top <= offset // 320 - tops[expert] <= bottom
            assert left <= offset % 320 <= right
        elif tensor in ("x", "x_scale"):
            assert tile is None
        elif instruction.op.name == "mmad":
            macs[tile] = macs.get(tile, 0) + instruction.params.n * instruction.params.k
    names = [
        (f"expert {group}, rows {top} to {top + m - 1}, columns {left} to {left + n - 1}", n * 256)
        for own in plan.schedule
        for group, top, left, m, n in own
    ]
    assert macs == dict(names)


@pytest.mark.parametrize("fault", ["another order", "a sparse list"])
def test_nothing_is_named_that_the_launch_does_not_bear_out(fault):
    if fault == "a sparse list":
        plan = ascsim.plan(grouped(mapping={"cores": 1}, group_list=[[1, 70], [0, 20]], group_list_type="sparse"))
    else:
        plan = ascsim.plan(grouped(mapping={"cores": 1}))
        plan = evolve(plan, schedule=[plan.schedule[0][::-1]])
    names = {tile for _, instruction, _, tile in labelled(plan) if tile}
    assert names
    assert not any("expert" in name for name in names)
    if fault == "another order":
        assert not any(tile for _, instruction, _, tile in labelled(plan) if instruction.op.name == "mmad")


def test_rows_of_x_are_not_taken_for_slices_of_a_bias_of_the_same_size():
    plan = ascsim.plan(grouped(mapping={"cores": 1}, group_list=[1, 1, 1, 2], n=320, k=256))
    assert {i.gm.buffer.name for _, i, _, tile in labelled(plan) if tile and i.gm} == {"weight", "y"}


def test_a_schedule_of_another_kind_names_nothing():
    assert tiles_of(ascsim.plan(rgdr())).names == []
