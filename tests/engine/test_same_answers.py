"""The fast engine against the SimPy one, with which it shares no logic."""

from collections import OrderedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.engine.reference import cache, sharing
from ascsim.engine.run_ahead import memory, pool
from tests.support import PAPER, P, assert_same_timeline, cli, floats, grouped, matmul, rgdr, scenario, ub, written
from tests.support.random_kernels import CALLS, MOVES, calls, hardware, kernel, launch

ENGINES = "auto", "simpy"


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


@settings(max_examples=60)
@given(st.lists(signals, min_size=1, max_size=8), st.sampled_from(["910B1", "950PR"]), st.integers(1, 2))
def test_random_mixed_kernels(steps, chip, blocks):
    fast, plain = (ascsim.launch(talk, floats(1 << 14), steps, chip=chip, block_dim=blocks, engine=e) for e in ENGINES)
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

    assert ascsim.launch(kernel, chip=PAPER).cycles == 3 + 200 + 2000 + 1


CRAMPED = matmul(mapping={"base_m": 64, "base_n": 64, "cores": 3}) | {"hardware": {"l2_bytes": 200_000}}


@pytest.mark.parametrize(
    "table",
    [
        rgdr(),
        rgdr("310P3", dv=16),
        CRAMPED,
        CRAMPED | {"l2": "warm"},
        grouped("950PR", dtype="mxfp8", trans_b=True),
        grouped(dtype="int8", dequant="per_token", mapping={"cores": 2, "aiv_per_aic": 2, "workspace_slots": 1}),
        grouped("950PR", dtype="int8", dequant="per_token"),
        scenario("softmax", "950PR", rows=40, cols=333, dtype="fp16"),
    ],
)
def test_built_in_kernels(table):
    fast = ascsim.run(table)
    assert fast.timeline.engine == "run-ahead"
    assert_same_timeline(fast, ascsim.run(table, engine="simpy"))


class FirstInFirstOut(OrderedDict):
    def move_to_end(self, key):
        pass


class NeverWritingBack(OrderedDict):
    def popitem(self, last):
        return super().popitem(last)[0], False


def tenfold(real):
    return lambda self, *args: real(self, *args[:-1], 10 * args[-1])


@pytest.mark.parametrize(("l2", "bandwidth"), [(memory, pool), (cache, sharing)], ids=ENGINES)
@pytest.mark.parametrize("fault", ["eviction order", "write-back", "rate", "sharing"])
def test_a_fault_in_either_engine_shows(l2, bandwidth, fault, monkeypatch):
    planted = {
        "eviction order": (l2, "OrderedDict", FirstInFirstOut),
        "write-back": (l2, "OrderedDict", NeverWritingBack),
        "rate": (bandwidth.Pool, "__init__", tenfold(bandwidth.Pool.__init__)),
        "sharing": (bandwidth, "len", lambda transfers: 1),  # each gets the whole pool
    }[fault]
    steps = [("load", 1, 30), ("store", 2, 20), ("load", 3, 31), ("load", 1, 30), ("store", 5, 9), ("reload", 0, 2)]
    figures = {"l2_bytes": 1 << 15, "dram_gb_per_s": 100}
    compare(launch, steps, hardware=figures)
    monkeypatch.setattr(*planted, raising=False)
    with pytest.raises(AssertionError):
        compare(launch, steps, hardware=figures)


def test_the_report_says_which_engine_ran():
    assert [ascsim.run(rgdr(), engine=name).to_dict()["engine"] for name in ENGINES] == ["run-ahead", "simpy"]
    assert '"engine": "simpy"' in cli("run", written("s.json", rgdr()), "--engine", "simpy", "--json").stdout
    with pytest.raises(ascsim.ScenarioError, match=r"engine: 'simply' is not a choice here\. Did you mean 'simpy'"):
        ascsim.run(rgdr(), engine="simply")


def test_a_kernel_keeps_a_parameter_of_its_own_called_engine():
    seen = []
    for given_value in (7, None, "auto"):
        ascsim.launch(lambda engine: seen.append(engine), engine=given_value)
    for options in ({"engine": "cube"}, {"engine": "simpy"}, {}):
        ascsim.launch(lambda **rest: seen.append(rest), **options)
    assert seen == [7, None, "auto", {"engine": "cube"}, {}, {}]
