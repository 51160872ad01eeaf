"""Drops or moves single flags in the built-in kernels. A plain graph search says which mutants race."""

from collections import defaultdict
from itertools import combinations
from random import Random

import numpy as np
import pytest
from attrs import evolve

import ascsim
from ascsim.checks.races import check_races
from ascsim.engine.simulate import simulate
from ascsim.program.instruction import Flag, Kind, Pipe
from ascsim.program.matching import local_flags
from ascsim.program.pattern import element_offsets
from tests.support import matmul, rgdr, scenario

ONE = {"cores": 1}
TABLES = [
    rgdr(mapping=ONE | {"v_step": 16}, seq_lens=[2], nk=1, nv=2),
    rgdr("310P3", ONE | {"kernel": "v310"}, seq_lens=[2], nk=1, nv=2, dv=16),
    matmul(
        mapping=ONE | {"base_m": 64, "base_n": 64, "base_k": 32, "k_l1_a": 64, "k_l1_b": 64, "unit_flag": False},
        m=128,
        n=64,
        k=192,
    ),
    scenario("rms_norm", "910B1", ONE | {"rows_per_tile": 1, "buffers": 2}, rows=5, cols=100, dtype="fp16"),
    scenario("elementwise", "910B1", ONE | {"tile_elems": 256}, op="add", shape=[1536], dtype="fp16"),
]


def has_race(program):
    """Bit r of `known[pipe]` says that row r is complete before that pipe goes on. Bytes are compared one by one."""
    core, offsets = program.cores[0], iter(program.cores[0].offsets.tolist())
    known, issued, posted, touches = defaultdict(int), defaultdict(int), defaultdict(list), []
    for row, number in enumerate(core.ids.tolist()):
        i = program.instructions[number]
        known[i.pipe] |= known[Pipe.S]
        if i.kind == Kind.WAIT:
            known[i.pipe] |= posted[i.flag].pop(0)
        elif i.kind == Kind.SET:
            posted[i.flag].append(known[i.pipe] | issued[i.pipe])
        elif i.kind == Kind.BARRIER:
            known[i.pipe] |= issued[i.pipe]
        offset = next(offsets) if i.gm else 0
        for operand, writes in i.accesses:
            space, base = (operand.buffer, offset) if operand is i.gm else (operand.buffer.memory, operand.address)
            touches.append(
                (space, set((element_offsets(operand.pattern, 1) + base).tolist()), writes, row, i.pipe, known[i.pipe])
            )
        issued[i.pipe] |= 1 << row
        if i.op.name == "get_value":
            known[Pipe.S] |= 1 << row
    return any(
        a[0] == b[0] and (a[2] or b[2]) and a[3] != b[3] and not b[5] >> a[3] & 1
        and not (a[4] == b[4] and a[4] in (Pipe.S, Pipe.M, Pipe.MTE1)) and not a[1].isdisjoint(b[1])
        for a, b in combinations(touches, 2)
    )  # fmt: skip


def mutants(program):
    ids = program.cores[0].ids
    pairs = [
        pair
        for sets, waits in local_flags(program, 0).values()
        for pair in zip(sets.tolist(), waits.tolist(), strict=False)
    ]
    for set_row, wait_row in Random(0).sample(pairs, min(len(pairs), 25)):
        flag = program.instructions[ids[set_row]].flag
        assert isinstance(flag, Flag)
        yield np.delete(ids, [set_row, wait_row])
        work = np.flatnonzero(program.is_work[ids])
        if len(earlier := work[(work < set_row) & (program.pipes[ids[work]] == flag.source)]):
            yield np.insert(np.delete(ids, set_row), earlier[-1], ids[set_row])
        if len(later := work[(work > wait_row) & (program.pipes[ids[work]] == flag.target)]):
            yield np.insert(np.delete(ids, wait_row), later[0], ids[wait_row])


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table["workload"])
def test_exactly_the_mutants_that_race_are_caught(table):
    planned, verdicts = ascsim.plan(table), []
    assert not has_race(planned.program)
    for ids in mutants(planned.program):
        mutant = evolve(planned.program, cores=(evolve(planned.program.cores[0], ids=ids),))
        caught = any(finding.code == "race" for finding in check_races(mutant, simulate(mutant, planned.chip).timeline))
        verdicts.append((caught, has_race(mutant)))
    assert all(caught == races for caught, races in verdicts)
    assert sum(caught for caught, _ in verdicts) >= 10
