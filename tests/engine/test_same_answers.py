"""The fast engine against the SimPy one, with which it shares no logic."""

from collections import OrderedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim.engine.reference import cache, sharing
from ascsim.engine.run_ahead import memory, pool
from tests.support import assert_same_timeline, cli, floats, grouped, matmul, rgdr, scenario, written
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
    compare(ascsim.run, table)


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
    ascsim.launch(lambda engine: seen.append(engine), engine=7)
    assert seen == [7]
