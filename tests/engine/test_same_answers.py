"""The compiled engine against the SimPy one, with which it shares no logic."""

import json
import signal
from collections import OrderedDict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.engine import compiled, reference
from ascsim.engine.compiled import cache as ring
from ascsim.engine.compiled import memory, pools, setup
from ascsim.engine.lowering import lower
from ascsim.engine.reference import cache, sharing
from ascsim.engine.tables import NO_LINES
from tests.support import PAPER, P, assert_same_timeline, cli, floats, grouped, matmul, own, rgdr, scenario, ub, written
from tests.support.random_kernels import CALLS, MOVES, calls, hardware, kernel, launch

ENGINES = "compiled", "simpy"


def compare(run, *args, **options):
    assert_same_timeline(*(run(*args, engine=engine, **options) for engine in ENGINES))


@settings(max_examples=100)
@given(calls(), hardware, st.integers(1, 4), st.booleans())
def test_random_kernels(steps, figures, cores, auto_sync):
    compare(launch, steps, cores, hardware=figures, auto_sync=auto_sync)


@settings(max_examples=80)
@given(calls([*CALLS, "set", "set", "wait"]), hardware, st.integers(1, 4))
def test_random_kernels_that_may_hang_or_run_in_waves(steps, figures, on_chip):
    compare(launch, steps, 3, hardware=figures | {"vector_cores": on_chip})


@settings(max_examples=100)
@given(st.lists(calls(MOVES), min_size=1, max_size=3), hardware, st.integers(1, 4))
def test_random_traffic_on_a_device(launches, figures, cores):
    x, y, devices = floats(1 << 16), floats(1 << 17), [ascsim.Device("910B1", figures, name) for name in ENGINES]
    for steps in launches:
        assert_same_timeline(*(d.launch(kernel, x, y, steps, 2, block_dim=cores, checks="cheap") for d in devices))


PIPES = {"AIC": [asc.PipeID.PIPE_FIX, asc.PipeID.PIPE_MTE2], "AIV": [asc.PipeID.PIPE_V, asc.PipeID.PIPE_MTE2]}
signals = st.tuples(st.booleans(), st.sampled_from([0, 2, 4]), st.integers(0, 2), st.integers(0, 1), st.integers(0, 9))


def talk(x, steps):
    """In each step one kind of core works and then sets, and those who hear it wait."""
    kind = "AIC" if asc.ascend_is_aic() else "AIV"
    tile = asc.LocalTensor(asc.float32, P.A1 if kind == "AIC" else P.VECIN, 0, 8192)
    for from_cube, mode, flag, pipe, work in steps:
        sends = from_cube == (kind == "AIC")
        if sends:
            asc.data_copy(tile, asc.GlobalTensor(x)[512 * work], 512 * work)
            asc.cross_core_set_flag(flag, mode, PIPES[kind][pipe])
        if sends == (mode == 0) and not (mode == 4 and asc.get_sub_block_idx()):
            asc.cross_core_wait_flag(flag, mode, PIPES[kind][work % 2])


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.lists(signals, min_size=1, max_size=8), st.integers(1, 3)), min_size=1, max_size=3),
    st.sampled_from(["910B1", "950PR"]),
    hardware,
    st.integers(1, 3),
)
def test_random_mixed_kernels_on_a_warm_device(launches, chip, figures, on_chip):
    """With more blocks than cores they run in waves, and then hang at a flag that needs every core."""
    figures |= {"cube_cores": on_chip, "vector_cores": 2 * on_chip}
    x, devices = floats(1 << 14), [ascsim.Device(chip, figures, name) for name in ENGINES]
    for steps, blocks in launches:
        fast, plain = (device.launch(talk, x, steps, block_dim=blocks) for device in devices)
        assert_same_timeline(fast, plain)
        path = fast.summary.path
        assert (path.begin[1:] == path.end[:-1]).all()


def test_a_flag_that_two_pipes_set_is_taken_in_order_of_time():
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(0)
            asc.scalar_ops(2000)
            asc.cross_core_wait_flag(0)
        else:
            asc.duplicate(ub(0, 32000), 0, 32000)  # 500 cycles
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_V)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE2)  # which is issued at 3, and takes 200 to arrive

    assert {ascsim.launch(kernel, chip=PAPER, engine=name).cycles for name in ENGINES} == {3 + 200 + 2000 + 1}


@pytest.mark.parametrize(("delay", "first"), [(12, "MTE2"), (13, "V"), (14, "V")])
def test_pipes_take_one_flag_in_order_of_time_and_then_of_pipe(delay, first):
    def kernel():
        if asc.ascend_is_aic():
            for _ in range(2):
                asc.scalar_ops(1000)
                asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.duplicate(ub(0, 1024), 0, 1024)  # V is busy from 1 to 17
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_V)
            asc.scalar_ops(delay + 1)
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE2)  # which is issued at delay + 4

    for name in ENGINES:
        result = ascsim.launch(kernel, chip=PAPER, hardware={"cross_core_modes": [2, 4]}, engine=name)
        _, on_v, _, on_mte2 = result.timeline.cores[1].start
        assert ("V" if on_v < on_mte2 else "MTE2") == first


CRAMPED = matmul(mapping={"base_m": 64, "base_n": 64, "cores": 3}) | {"hardware": {"l2_bytes": 200_000}}


@pytest.mark.parametrize(
    "table",
    [
        rgdr(),
        rgdr("310P3", dv=16),
        CRAMPED,
        *(CRAMPED | {"l2": state} for state in ("warm", "dirty", "model")),
        grouped("950PR", dtype="mxfp8", trans_b=True),
        grouped(dtype="int8", dequant="per_token", mapping={"cores": 2, "aiv_per_aic": 2, "workspace_slots": 1}),
        grouped("950PR", dtype="int8", dequant="per_token"),
        scenario("softmax", "950PR", rows=40, cols=333, dtype="fp16"),
    ],
)
def test_built_in_kernels(table):
    compare(ascsim.run, table)


class FirstInFirstOut(OrderedDict):
    def move_to_end(self, key):
        pass


class NeverWritingBack(OrderedDict):
    def popitem(self, last):
        return super().popitem(last)[0], False


def tenfold(real):
    return lambda self, *args: real(self, *args[:-1], 10 * args[-1])


def never_moving(real):
    return lambda l2, atom, writes: 0 if l2.lines[atom].is_held else real(l2, atom, writes)


FAULTS = {
    "simpy eviction order": (cache, "OrderedDict", FirstInFirstOut),
    "simpy write-back": (cache, "OrderedDict", NeverWritingBack),
    "simpy rate": (sharing.Pool, "__init__", tenfold(sharing.Pool.__init__)),
    "simpy sharing": (sharing, "len", lambda transfers: 1),  # each gets the whole pool
    "compiled eviction order": (memory, "use", never_moving(ring.use)),
    "compiled write-back": (memory, "evict", lambda l2: 0 * ring.evict(l2)),
    "compiled rate": (setup, "_pool", lambda rate, lanes, real=setup._pool: real(10 * rate, lanes)),
    "compiled sharing": (pools, "heap_length", lambda heap: min(1, heap[0].key)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_either_engine_shows(fault, monkeypatch):
    """The compiled engine's source is interpreted here, so that it can be changed. NumPy then checks each index too."""
    monkeypatch.setattr(compiled.ADVANCE, "compiled", compiled.ADVANCE.interpreted)
    steps = [("load", 1, 30), ("store", 2, 20), ("load", 3, 31), ("load", 1, 30), ("store", 5, 9), ("reload", 0, 2)]
    figures = {"l2_bytes": 1 << 15, "dram_gb_per_s": 100}
    compare(launch, steps, hardware=figures)
    monkeypatch.setattr(*FAULTS[fault], raising=False)
    with pytest.raises(AssertionError):
        compare(launch, steps, hardware=figures)


def test_the_report_says_which_engine_ran():
    assert [ascsim.run(rgdr(), engine=name).to_dict()["engine"] for name in ENGINES] == ["compiled", "simpy"]
    assert '"engine": "simpy"' in cli("run", written("s.json", rgdr()), "--engine", "simpy", "--json").stdout
    with pytest.raises(ascsim.ScenarioError, match=r"engine: 'simply' is not a choice here\. Did you mean 'simpy'"):
        ascsim.run(rgdr(), engine="simply")


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize(
    "line",
    [
        ["sweep", "s.json", "--vary", "mapping.tile=64,128"],
        ["tune", "s.json"],
        ["validate", "rows.jsonl"],
        ["calibrate", "rows.jsonl", "--out", "board.toml", "--rounds", "1"],
    ],
    ids=lambda line: line[0],
)
def test_a_study_runs_on_the_engine_that_it_is_told(line, name, monkeypatch):
    used = set()
    for each, module in {"compiled": compiled, "simpy": reference}.items():
        monkeypatch.setattr(module, "run", lambda *args, each=each, real=module.run: used.add(each) or real(*args))
    written("s.json", own())
    Path("rows.jsonl").write_text(json.dumps({"id": "a", "scenario": own(), "measured": {"duration_us": 2}}))
    assert cli(*line, "--jobs", "1", "--engine", name).exit_code == 0
    assert used == {name}


def test_a_kernel_keeps_a_parameter_of_its_own_called_engine():
    seen = []
    for given_value in (7, None, "auto"):
        ascsim.launch(lambda engine: seen.append(engine), engine=given_value)
    for options in ({"engine": "cube"}, {"engine": "simpy"}, {}):
        ascsim.launch(lambda **rest: seen.append(rest), **options)
    assert seen == [7, None, "auto", {"engine": "cube"}, {}, {}]


def test_a_long_run_reports_its_progress_and_can_be_stopped_there(monkeypatch):
    """Python hears Ctrl-C whenever the compiled loop returns, which it does to report."""
    monkeypatch.setattr(compiled, "_STEPS_PER_REPORT", 20)
    planned, shares = ascsim.plan(CRAMPED), []
    tables = lower(planned.program, planned.chip)
    compiled.run(tables, NO_LINES, shares.append)
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[0] < 0.2 < 0.9 < shares[-1] <= 1
    compare(ascsim.run, CRAMPED)
    with pytest.raises(KeyboardInterrupt):
        compiled.run(tables, NO_LINES, lambda share: signal.raise_signal(signal.SIGINT))
