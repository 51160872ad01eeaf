import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.random_kernels import calls, hardware, launch


@given(calls(), hardware)
def test_runs_are_deterministic(steps, figures):
    assert launch(steps, hardware=figures).to_dict() == launch(steps, hardware=figures).to_dict()


@given(calls(), hardware, st.integers(1, 4))
def test_nothing_beats_the_bandwidth_bound(steps, figures, cores):
    report = launch(steps, cores, hardware=figures).to_dict()
    traffic, dram, l2 = report["traffic"], figures["dram_gb_per_s"], figures["l2_gb_per_s"]
    assert report["kernel_us"] * 1000 * dram >= traffic["dram_bytes"] - 2
    assert report["kernel_us"] * 1000 * (dram + l2) >= traffic["l2_bytes"] - 2


@given(calls(), hardware)
def test_busy_stalled_and_idle_time_add_up(steps, figures):
    report = launch(steps, hardware=figures).to_dict()
    for core in report["cores"]:
        for pipe in core["pipes"].values():
            accounted = pipe["busy_us"] + sum(pipe["stalls"].values())
            assert accounted <= core["finish_us"] + 1e-9
            assert accounted + pipe["idle_us"] == pytest.approx(report["kernel_us"])
            assert min([pipe["busy_us"], *pipe["stalls"].values()]) >= 0


@given(calls(), hardware)
def test_the_critical_path_spans_the_whole_run(steps, figures):
    result = launch(steps, hardware=figures)
    path = result.summary.path
    assert path.begin[0] == 0
    assert (path.begin[1:] == path.end[:-1]).all()
    assert path.end[-1] == pytest.approx(result.timeline.kernel_cycles, abs=1)  # a last flag holds its pipe a cycle
