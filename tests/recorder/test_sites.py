"""Sites carry their callers, whichever front end gives them."""

import sys
from dataclasses import make_dataclass

import numpy as np

import ascsim
from ascsim import lang as asc
from ascsim.isa.copies import DATA_COPY
from ascsim.isa.lanewise import MULS
from ascsim.isa.op import Ref
from ascsim.program.instruction import Buffer
from ascsim.program.site import Site
from ascsim.recorder import masks, moves
from ascsim.recorder.allocator import Allocator
from ascsim.recorder.positions import ends_of
from ascsim.recorder.queues import Queue
from ascsim.recorder.recording import record
from ascsim.recorder.request import Request
from tests.support import PAPER, P, floats, ub


def line():
    return f"{__file__}:{sys._getframe(1).f_lineno}"


def bridge(x, count):
    return asc.data_copy(ub(0, 64), asc.GlobalTensor(x), count) or line()


def test_two_faults_through_one_line_of_a_bridge_are_two_findings():
    stacks = []

    def kernel(x):
        for _ in range(3):  # but a loop repeats one fault
            first = [bridge(x, 9), line()]
            second = [bridge(x, 9), line()]
        stacks[:] = first, second

    result = ascsim.launch(kernel, floats(64), block_dim=2, checks="cheap")
    findings = result.to_dict()["findings"]
    assert [(f["code"], f["locations"], f["stacks"]) for f in findings] == [
        ("truncated-copy", stack[:1], [stack]) for stack in stacks
    ]
    assert f"called from {stacks[1][1].rpartition('/')[2]}" in str(result)


def test_a_fault_that_is_reached_in_very_many_ways_is_reported_a_few_times():
    def halve(x, depth):
        if depth:
            halve(x, depth - 1)
            halve(x, depth - 1)
        else:
            bridge(x, 9)

    assert len(ascsim.launch(halve, floats(64), 6, checks="cheap").findings) == 8


def test_a_race_through_a_bridge_names_both_callers():
    stacks = []

    def kernel(x):
        stacks.append((bridge(x, 8), line()))
        stacks.append((bridge(x, 8), line()))

    (race,) = ascsim.launch(kernel, floats(64)).findings
    assert (race.code, race.locations, race.stacks) == ("race", stacks[0][:1], tuple(stacks))


def test_a_replay_and_a_generator_name_whoever_called_them_this_time():
    replayed, callers = asc.replayable(bridge), []

    def steps(x):
        while True:
            yield asc.data_copy(ub(0, 64), asc.GlobalTensor(x), 8)

    def kernel(x):
        walk = steps(x)
        for _ in range(2):
            callers.append(replayed(x, 8) and line())
            callers.append(replayed(x, 8) and line())
            callers.append(next(walk) or line())
            callers.append(next(walk) or line())

    program = ascsim.launch(kernel, floats(64), checks="cheap").plan.program
    assert [program.site(0, row).stack[1:] for row in range(8)] == [(caller,) for caller in callers]


def test_another_front_end_needs_only_the_recorder():
    """It doubles 16 numbers and stores 9, as a bridge from C++ would ask for it."""
    x = Buffer("x", "GM", 0, 64, "inout")
    main = Site("main.cpp", 40)

    def at(core, number):
        return core.at(Site("kernel.h", number, main))

    def kernel(core):
        pipe, fp32, gm = Allocator(at(core, 1)), asc.float32, moves.InGm(0, bypass=False)
        load, store = Queue("in", *ends_of(P.VECIN), 1), Queue("out", *ends_of(P.VECOUT), 1)
        for queue in (load, store):
            pipe.allocate(at(core, 2), queue, 1, 64)
        a, b = (Ref(buffer, buffer.address, fp32) for buffer in (load.alloc(core), store.alloc(core)))
        moves.copy(at(core, 3), DATA_COPY, a, Ref(x, 0, fp32), gm, (16,))
        load.enque(core, a.buffer)
        load.deque(core)
        at(core, 4).issue(MULS, ((b, a), masks.extent(core, MULS, 16, None), None), scalar=2)
        store.enque(core, b.buffer)
        store.deque(core)
        moves.copy(at(core, 5), DATA_COPY, Ref(x, 0, fp32), b, gm, (9,))
        states.append(core.state)

    states, contents = [], {x: np.arange(16, dtype=np.float32).view(np.uint8)}
    program, gm, *_ = record(
        lambda: kernel, Request(chip=PAPER, block_dim=1, tensors=(x,), contents=contents, values=True)
    )
    assert gm[x].view(np.float32).tolist() == [*range(0, 16, 2), *range(8, 16)]
    assert [(f.code, f.stacks) for f in program.findings] == [("truncated-copy", (("kernel.h:5", "main.cpp:40"),))]
    assert [(b.name, str(b.site)) for b in program.cores[0].buffers] == [("in", "kernel.h:2"), ("out", "kernel.h:2")]
    assert len({*states, states[0]._replace()}) == 1  # a core's state is a value


def test_a_launch_can_state_that_it_starts_the_framework():
    def cycles(kernel, **stated):
        workload = ascsim.Workload(
            "own", make_dataclass("Problem", []), lambda *_: ascsim.Launch(kernel, 2, [], **stated)
        )
        table = {"workload": workload, "chip": PAPER, "problem": {}, "hardware": {"launch_framework_us": 1}}
        return ascsim.run(table).cycles

    assert [cycles(lambda: None), cycles(lambda: None, framework=True), cycles(asc.TPipe)] == [0, 1001, 1001]
    assert [cycles(asc.TPipe, generated=True, framework=each) for each in (False, True)] == [0, 1001]
