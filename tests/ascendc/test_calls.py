"""Each call of our C++ headers, against its twin in ascsim.lang. Both are in calls/, under the same names.

The fields of a call differ from each other, so that a swap shows.
"""

import re

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.ascendc.calls import HANDLERS
from ascsim.ascendc.running.decoding import Decoder
from ascsim.ascendc.wire import Message
from ascsim.base.errors import BuildError
from ascsim.recorder.core import Core
from tests.ascendc import test_matmul
from tests.ascendc.calls import cube, formulas, rows, system, vector
from tests.ascendc.calls.cases import A2, A5, kernel_type, run
from tests.support.cpp import assert_same_program, bare

TWINS = [*vector.TWINS, *cube.TWINS, *system.TWINS, *formulas.TWINS, *rows.TWINS]


def run_twin(function, x, z, chip=A2, **options):
    options = {"kernel_type": kernel_type(function.__name__), "checks": "cheap", "engine": "simpy", **options}
    return ascsim.launch(function, x, z, chip=chip, **options)


def arrays():
    return np.random.default_rng(0).permutation(8192).astype(np.float32), np.zeros(8192, np.float32)


@pytest.mark.parametrize(("function", "chip", "timed"), TWINS)
def test_a_kernel_issues_what_its_twin_does(function, chip, timed, monkeypatch):
    issued, issue = [], Core.issue

    def spy(core, op, args=(), offset=None, scalar=None):
        """A Program holds neither the scalar operands nor the core's registers."""
        issued.append((op.name, bare(scalar), bare(core.state.modes)))
        return issue(core, op, args, offset, scalar)

    monkeypatch.setattr(Core, "issue", spy)
    ours, theirs = arrays(), arrays()
    wanted, count = run_twin(function, *theirs, chip), len(issued)
    found = run(function.__name__, *ours, chip)
    errors = [each for each in wanted.plan.program.findings if each.severity == "error"]
    assert not [each.message for each in errors if each.code in ("unsupported", "field-range")]
    assert_same_program(found, wanted)
    assert issued[count:] == issued[:count]
    assert [each.code for each in found.plan.program.findings] == [each.code for each in wanted.plan.program.findings]
    assert ours[1].tobytes() == theirs[1].tobytes()
    if timed:
        shapes = [ascsim.Placeholder(8192, "fp32") for _ in range(2)]
        assert_same_program(run(function.__name__, *shapes, chip), run_twin(function, *shapes, chip))


def test_the_older_names_of_flags_between_kinds():
    options = {"kernel_type": asc.KernelType.MIX_AIC_1_2}
    wanted = run_twin(system.events_between_kinds, *arrays(), **options)
    assert_same_program(run("events_between_kinds", **options), wanted)


def test_padding_values():
    x, z = arrays()
    run("padded_copies", x, z)
    assert z[:8].tolist() == [-1.5, *x[1:6], -1.5, -1.5]
    assert z.view(np.float16)[[64, 65, 76, 79]].tolist() == [-2.5] * 4
    assert z.view(np.int16)[128:144].tolist() == [-7] * 2 + x.view(np.int16)[:10].tolist() + [-7] * 4


def test_what_a_kernel_can_ask(capsys):
    z = np.zeros(16, np.int64)
    run("facts", np.array([11, 12], np.uint32), z, block_dim=3)
    assert z.tolist() == [11, 12, 2, 3, 0, 1, 1, 1, 32, 70, 50, 7, 15, 1, 1, 16 << 20]
    assert re.fullmatch(r"block 2\n.*dump_tensor 7.*\[11, 12\]\n.*dump_tensor 8.*\[12\]\n", capsys.readouterr().out)


def test_elements_by_reference():
    z = np.zeros(2, np.float32)
    run("references", np.float32([0, 0, 2.5]), z)
    assert z.tolist() == [0, 3.5]


def test_a_list_of_tensors():
    z = np.zeros(7, np.uint64)
    run("tensor_list", z=z)
    assert z.tolist() == [2, 2, 1, 5, 6, 120, 12]


def test_a_raw_stride_that_is_too_wide_is_reported():
    assert [each.code for each in run("wide_raw_stride").plan.program.findings] == ["field-range"]


REFUSED = [
    ("finer_division", A5, BuildError, "this member of DivAlgo"),
    ("packed_deq_scale", A2, BuildError, "set_deqscale with a packed word"),
    ("winograd", A2, BuildError, "Winograd"),
    ("truncating_cast", A2, BuildError, "to int32_t in this RoundMode"),
    ("plain_cast_to_half", A2, BuildError, "to half in this RoundMode"),
    ("failed_assertion", A2, ascsim.KernelError, "assertion"),
    ("trapped", A2, ascsim.KernelError, "system.cpp"),
]


@pytest.mark.parametrize(("name", "chip", "error", "words"), REFUSED)
def test_what_cannot_run_is_an_error(name, chip, error, words):
    with pytest.raises(error, match=words):
        run(name, chip=chip)


def test_the_cases_reach_every_handler(monkeypatch):
    reached, decode = set(), Decoder.__missing__

    def spy(decoder, key):
        reached.add(Message.parse(key).name)
        return decode(decoder, key)

    monkeypatch.setattr(Decoder, "__missing__", spy)
    chips = {function.__name__: chip for function, chip, _ in (each.values for each in TWINS)}
    for name, chip in chips.items():
        run(name, *arrays(), chip)
    run("facts", *arrays(), block_dim=3)
    run("register_intrinsics", *arrays())
    for name, chip, error, _ in REFUSED:
        with pytest.raises(error):
            run(name, chip=chip)
    for name in test_matmul.WANTED:
        test_matmul.run(name)
    assert reached == HANDLERS.keys() - {"divides_by_zero"}  # which the runtime sends, and no header
