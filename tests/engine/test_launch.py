"""The parts of a launch, on paper."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import PAPER, assert_same_timeline, floats, ub

COSTS = {"launch_us": 1, "launch_core_us": 0.25, "launch_framework_us": 2, "launch_framework_block_us": 0.5}


def filling(dtype):
    def kernel():
        asc.TPipe()
        asc.duplicate(ub(0, 64).reinterpret_cast(dtype), 0, 64)

    return kernel


def parts(result):
    return tuple(result.to_dict()["launch_parts"].values())


def test_only_a_kernel_that_starts_the_framework_fetches_code():
    options = {"chip": PAPER, "hardware": COSTS, "block_dim": 2}
    assert parts(ascsim.launch(lambda: None, **options)) == (1.5, 0)
    assert parts(ascsim.launch(filling(asc.float32), **options)) == (1.5, 3)
    assert parts(ascsim.launch(filling(asc.float32), **options, l2="warm")) == (1.5, 0)


def test_a_device_keeps_the_code_of_its_last_kernels():
    device = ascsim.Device(PAPER, COSTS | {"launch_cached_kernels": 2})
    a, b, c = map(filling, (asc.float32, asc.float16, asc.int32))
    assert [parts(device.launch(kernel))[1] for kernel in (a, b, a, c, a, b)] == [2.5, 2.5, 0, 2.5, 0, 2.5]
    assert parts(device.launch(b, l2="cold"))[1] == 2.5


def test_the_first_tpipe_alone_pays_for_start_up():
    def kernel():
        asc.TPipe().destroy()
        asc.TPipe()

    def scalar_us(start, misses):
        hardware = {"scalar_start_cycles": start, "scalar_start_misses": misses}
        hardware |= {"scalar_miss_cycles": 100, "scalar_shared_miss_cycles": 10}
        return ascsim.launch(kernel, chip=PAPER, hardware=hardware, block_dim=4).to_dict()["pipes"]["scalar_us"]

    assert scalar_us(500, 2) - scalar_us(0, 0) == pytest.approx((500 + 2 * (100 + 3 * 10)) / 1000)


@pytest.mark.parametrize(("framework", "places", "extra"), [(True, 8, 0), (True, 9, 10), (False, 9, 0)])
def test_calls_reload_their_parameters_once_registers_cannot_hold_them(framework, places, extra):
    def kernel():
        if framework:
            asc.TPipe()
        for turn in range(18):
            asc.duplicate(ub(256 * (turn % places), 64), 0, 64)

    without, with_it = (
        ascsim.launch(kernel, chip=PAPER, hardware={"scalar_reload_cycles": cycles}).to_dict()["pipes"]["scalar_us"]
        for cycles in (0, 10)
    )
    assert with_it - without == pytest.approx(18 * extra / 1000)


def test_the_first_cores_read_while_the_rest_are_dispatched():
    """Four cores start 100 cycles apart. DRAM gives 48 B a cycle, and one core takes 32.

    So 100 * (32 + 48 + 48) B have come when the last starts, and the other 52,736 B of the 65,536 take 1,098.7 cycles.
    """

    def kernel(x):
        asc.data_copy(ub(0, 4096), asc.GlobalTensor(x)[4096 * asc.get_block_idx()], 4096)

    options = {"chip": PAPER, "hardware": {"launch_core_us": 0.1, "dram_gb_per_s": 48}, "block_dim": 4}
    fast, plain = (ascsim.launch(kernel, floats(4 * 4096), **options, engine=name) for name in ("compiled", "simpy"))
    assert_same_timeline(fast, plain)
    assert plain.cycles == pytest.approx(400 + 1 + 52_736 / 48, abs=0.1)


def test_a_saved_launch_remembers_that_its_code_was_cached():
    device = ascsim.Device(PAPER, COSTS)
    for _ in range(2):
        device.launch(filling(asc.float32)).save("last.ascsim")
    loaded = ascsim.Result.load("last.ascsim")
    assert parts(loaded) == (1.25, 0)
    assert loaded.explain().to_dict()["experiments"] == device.results[1].explain().to_dict()["experiments"]


def test_a_kernel_that_mostly_starts_up_is_told_so():
    report = ascsim.launch(filling(asc.float32), chip=PAPER, hardware={"scalar_start_cycles": 900}).to_dict()
    assert report["start_up_us"] == 0.9
    assert "mostly in starting the framework" in report["explanation"]["limit"]


def test_later_waves_fetch_no_code():
    hardware = COSTS | {"vector_cores": 4}
    assert parts(ascsim.launch(filling(asc.float32), chip=PAPER, hardware=hardware, block_dim=12)) == (4, 2 + 4 * 0.5)


def test_two_functions_with_the_same_calls_are_two_kernels():
    def twin():
        asc.TPipe()
        asc.duplicate(ub(0, 64), 0, 64)

    device = ascsim.Device(PAPER, COSTS)
    assert [parts(device.launch(kernel))[1] for kernel in (filling(asc.float32), twin)] == [2.5, 2.5]
