"""The table of Ops: each entry is complete, and a new one needs nothing else."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.hardware.models import chip_names
from ascsim.isa import OPS, lanewise, logic, op_of
from ascsim.isa.costs import Vector
from ascsim.isa.op import no_values
from ascsim.lang.vector import call_for
from ascsim.program.instruction import Pipe
from tests.isa.cube_bench import later_cube_calls
from tests.isa.test_meanings import X, compute
from tests.isa.test_rarer_ops import every_rarer_vector_call
from tests.support import PAPER, ROOT, E, P, codes, floats, grouped, matmul, sync, ub

ARCHITECTURES = {chip.architecture: chip for chip in map(ascsim.load_chip, chip_names())}
each_op = pytest.mark.parametrize("op", OPS.values(), ids=str)


def every_vector_call(x):
    pipe, queue, x = asc.TPipe(), asc.TQue(P.VECIN), asc.GlobalTensor(x)
    pipe.init_buffer(queue, 1, 32)
    queue.enque(queue.alloc_tensor(asc.float32))
    queue.free_tensor(queue.deque(asc.float32))
    a, b, c, bits = ub(1024, 256), ub(2048, 256), ub(3072, 256), ub(4096, 64, asc.uint32)
    for op in OPS.values():
        if op.encode in (lanewise.ADD.encode, lanewise.AXPY.encode, logic.BITWISE_OR.encode) and op.name not in (
            "cast",
            "duplicate",
        ):
            getattr(asc, op.name)(a, b, *{"src1": [c], "scalar": [2]}.get(op.operands[-1], []), 64)
    for fold in ("sum", "max", "min"):
        getattr(asc, f"reduce_{fold}")(a, b, c, 64)
        getattr(asc, f"whole_reduce_{fold}")(a, b, 64, 1, 1, 1, 8)
        getattr(asc, f"block_reduce_{fold}")(a, b, 1, 64, 1, 1, 8)
    asc.pair_reduce_sum(a, b, 1, 64, 1, 1, 8)
    asc.cast(a, b, asc.RoundMode.CAST_RINT, 64)
    asc.duplicate(a, a.get_value(0), 64)
    asc.copy(a, b, 64, 1, asc.CopyRepeatParams())
    asc.compare(bits, a, b, asc.CMPMODE.LT, 64)
    asc.compare_scalar(bits, a, 0, asc.CMPMODE.LT, 64)
    asc.select(a, bits, b, c, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 64)
    asc.brcb(a, b, 1)
    asc.expand_rows(a, b, 2, 16)
    asc.gather(a, b, bits, 0, 8)
    asc.scatter(a, b, bits, 0, 8)
    asc.gather_mask(a, b, 1, False, 0, asc.GatherMaskParams())
    asc.shift_left(bits, bits, 1, 64)
    asc.shift_right(bits, bits, 1, 64)
    asc.transpose(a, b)
    asc.trans_data_to_5hd(*([t[8 * i] for i in range(16)] for t in (a, b)), asc.TransDataTo5HDParams())
    asc.compare(a, b, asc.CMPMODE.LT, 64, asc.BinaryRepeatParams())
    asc.data_copy(a, b, 64)
    asc.data_copy_pad(a, x, asc.DataCopyExtParams(1, 20))
    x.set_value(0, 1)
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, x)
    asc.set_atomic_add(asc.float32)
    asc.data_copy(x, a, 8)
    asc.scalar_ops(1)
    sync(E.V_MTE3)
    asc.sync_all()


def loads_from_l1():
    left = asc.LocalTensor(asc.half, P.A2, 0, 256)
    asc.load_data(left, asc.LocalTensor(asc.half, P.A1, 0, 256), asc.LoadData2DParams())
    right = asc.LocalTensor(asc.half, P.B2, 0, 256)
    asc.load_data_with_transpose(right, asc.LocalTensor(asc.half, P.B1, 0, 256), asc.LoadData2dTransposeParams())
    asc.data_copy(asc.LocalTensor(asc.float32, P.C2, 0, 32), asc.LocalTensor(asc.half, P.C1, 0, 32), 32)


def between_l0c_and_ub():
    sums, how = asc.LocalTensor(asc.float32, P.CO1, 0, 256), asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)
    asc.broad_cast_vec_to_mm(sums, ub(0, 16), 1, 1, 0, 0)
    asc.data_copy(sums, ub(0, 256), asc.DataCopyParams(1, 1), how)
    asc.data_copy(ub(0, 256), sums, asc.DataCopyParams(1, 1), how)


@pytest.fixture(scope="module")
def samples():
    """For each architecture, results that between them issue every Op that it has."""
    found = {}
    for name, chip in ARCHITECTURES.items():
        found[name] = [ascsim.launch(every_vector_call, floats(64), chip=chip, checks="cheap")]
        found[name].append(ascsim.launch(every_rarer_vector_call, chip=chip, checks="cheap"))
        if chip.split_cores:
            found[name].append(ascsim.launch(later_cube_calls, chip=chip, checks="cheap"))
            found[name] += [ascsim.launch(loads_from_l1, chip=chip), ascsim.run(matmul(chip))]
        else:
            found[name].append(ascsim.launch(between_l0c_and_ub, chip=chip, checks="cheap"))
        if "mxfp8" in chip.cube_k_per_cycle:
            found[name].append(ascsim.run(grouped(chip, dtype="mxfp8", trans_b=True)))
    return found


@each_op
def test_it_has_a_meaning_unless_it_touches_no_memory(op):
    assert (op.meaning is no_values) == (not op.operands)


@pytest.mark.parametrize("op", [op for op in OPS.values() if op.operands and Pipe.V in op.pipes], ids=str)
def test_what_runs_on_the_vector_pipe_has_a_rate_on_each_architecture(op):
    assert all(min(chip.vector_cycles[op.cost.rate]) > 0 for chip in ARCHITECTURES.values())


@pytest.mark.parametrize("path", ["a2", "950"])
def test_each_architecture_states_a_rate_for_every_cost_class_and_no_other(path):
    stated = re.findall(r"(?m)^(\w+) = \[", (ROOT / f"models/arch/{path}.toml").read_text("utf-8"))
    assert set(stated) == {op.cost.rate for op in OPS.values()} - {None}


def test_every_op_is_issued_as_its_record_says_and_takes_time(samples):
    seen = {name: set() for name in samples}
    for name, results in samples.items():
        for result in results:
            program, times = result.plan.program, result.timeline
            for number, instruction in enumerate(program.instructions):
                op = op_of(instruction)
                assert (instruction.pipe in op.pipes, type(instruction.params)) == (True, op.params), op
                assert times.issue_cycles[number] > 0, op
                seen[name].add(op)
            for core, own in zip(program.cores, times.cores, strict=True):
                assert (own.end > own.start)[program.is_work[core.ids]].all()
    assert set(OPS.values()) - seen["950"] - seen["310P"] == set()
    made_of_others_on_a2 = {"broadcast", "create_vec_index", "reduce_matrix"}
    only_on_950 = {"copy_scales", "load_scales", "move_elements", "sort_by_key"}
    assert {op.name for op in seen["950"] - seen["A2"]} == only_on_950 | made_of_others_on_a2


def test_every_op_survives_a_save(samples):
    def described(instruction):
        keys = "op", "params", "lanes", "bypass", "atomic", "atomic_type", "note", "flag", "site"
        fields = {key: getattr(instruction, key) for key in keys}
        return fields, [(o.buffer.label, o.buffer.site, *o[1:]) for o, _ in instruction.accesses]

    for result in (*samples["950"], *samples["A2"], samples["310P"][-1]):
        result.save("r.ascsim")
        opened = ascsim.Result.load("r.ascsim")
        assert list(map(described, opened.plan.program.instructions)) == list(
            map(described, result.plan.program.instructions)
        )
        assert opened.findings == result.findings


def test_nothing_outside_the_table_matches_on_a_name():
    def asks_for_a_name(node):
        return re.search(r"\bop\b", ast.unparse(node)) and any(
            isinstance(part, ast.Constant) and part.value in OPS for part in ast.walk(node)
        )

    assert asks_for_a_name(ast.parse('instruction.op.name in ("mmad", "exp")'))
    sources = [
        path for path in (ROOT / "ascsim").rglob("*.py") if not {"isa", "workloads"} & set(path.relative_to(ROOT).parts)
    ]
    tests = [
        (path.name, ast.unparse(node))
        for path in sources
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Compare | ast.Match) and asks_for_a_name(node)
    ]
    assert tests == []


def test_a_new_lanewise_instruction_is_one_op_and_one_export(monkeypatch):
    monkeypatch.setattr("ascsim.isa.op.OPS", dict(OPS))
    negate = call_for(lanewise.lanewise("negate", lanewise.UNARY, np.negative, cost=Vector("abs")))

    np.testing.assert_array_equal(compute(lambda d, x: negate(d, x, 256), X), -X)
    slow = {"vector_cycles": {"abs": [9, 5]}}
    assert ascsim.launch(lambda: negate(ub(0, 640), ub(0, 640), 640), chip=PAPER, hardware=slow).cycles == 1 + 10 * 5
    faulty = ascsim.launch(lambda: negate(ub(4, 64, asc.int8), ub(512, 64, asc.int8), 128))
    assert codes(faulty) == ["misaligned", "out-of-bounds", "uninitialised-read", "unsupported"]


def cycles_for_ten_repeats(call, **hardware):
    hardware["vector_long_latency_cycles"] = 0
    return ascsim.launch(lambda: call(ub(0, 640)), chip=PAPER, hardware=hardware, checks="cheap").cycles - 1


@pytest.mark.parametrize(
    ("rate", "call", "linked"),
    [
        ("mul_add_dst", lambda a: asc.mul_add_dst(a, a, a, 640), "vector_multiply_add_cycles"),
        ("fused_mul_add", lambda a: asc.fused_mul_add(a, a, a, 640), "vector_multiply_add_cycles"),
        ("whole_reduce_sum", lambda a: asc.whole_reduce_sum(a, a, 64, 10, 1, 1, 8), "vector_row_sum_cycles"),
    ],
)
def test_a_rate_that_calibration_fits_can_be_set_either_way(rate, call, linked):
    assert cycles_for_ten_repeats(call, vector_cycles={rate: [11, 11]}) == 110
    assert cycles_for_ten_repeats(call, **{linked: 13}) == 130


def test_an_unknown_rate_is_refused_wherever_it_is_written():
    with pytest.raises(ascsim.ScenarioError, match=r"hardware\.vector_cycles\.expp: unknown key\. Did you mean 'exp'"):
        PAPER.override({"vector_cycles": {"expp": [1, 1]}})
    Path("mine.toml").write_text('extends = "910B1"\n[figures]\nvector_cycles = { expp = [1, 1] }')
    with pytest.raises(ascsim.ScenarioError, match=r"mine\.toml: figures\.vector_cycles\.expp: unknown key"):
        ascsim.load_chip("mine.toml")
    with pytest.raises(ascsim.ScenarioError, match=r"cube_k_per_cycle: unknown element type 'fp61'"):
        PAPER.override({"cube_k_per_cycle": {"fp61": 8}})
