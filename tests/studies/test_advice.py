"""The limit that a report names, and its advice, against what happens when the kernel is really changed."""

import inspect
import linecache

import pytest
from hypothesis import given, settings

import ascsim
from ascsim import lang as asc
from ascsim.studies.advice import diagnose
from tests.support import PAPER, ROOT, E, cli, example, floats, planted, sync, ub
from tests.support.random_kernels import calls, launch

# The kernel, its limit, words of the advice, and words on a line that the limit points to.
PLANTED = [
    (planted.one_buffer, "sync", "Add a buffer for queue", "alloc_tensor"),
    (planted.one_buffer_behind_flags, "sync", "Add a buffer behind flag V_MTE2", "wait_flag(E.V_MTE2, slot)"),
    (planted.one_tile, "sync", "into more tiles", "deque"),
    (planted.chain_through_gm, "sync", "two independent tiles in turn", "wait_flag(E.MTE3_MTE2"),
    (planted.barrier_on_all_pipes, "sync", "Replace the barrier", "PIPE_ALL"),
    (planted.barrier_among_cores, "sync", "Synchronise the cores less often", "sync_all"),
    (planted.value_read_by_the_scalar_pipe, "sync", "many values after one wait", "wait_flag"),
    (planted.load_behind_a_scalar_wait, "sync", "Prefetch", "deque"),
    (planted.short_dependent_instructions, "sync", "cover more rows", "PIPE_V"),
    (planted.taking_turns, "sync", "Let the AIC start on one more tile", "cross_core_wait_flag(1)"),
    (planted.scalar_loop, "S", "Replace the scalar loop", "get_value"),
    (planted.idle_lanes, "V", "Pack more rows", "asc.exp"),
    (planted.products_of_few_rows, "M", "Batch rows", "asc.mmad"),
    (planted.idle_cores, "imbalance", "32 of 40 cores get no work", None),
    (planted.uneven_shares, "imbalance", "Deal the work out evenly", None),
    (planted.sources_in_one_bank_group, "banks", "Leave 256 bytes before 'b'", "asc.add"),
    (planted.strided_blocks, "banks", "Pad each row of 'matrix' by 32 bytes", "asc.abs"),
    (planted.rows_across_cache_lines, "DRAM", "Pad 'x' so that rows and tiles start on cache lines", "data_copy_pad"),
    (planted.short_rows, "DRAM", "tiles of 'x' with longer rows", "data_copy"),
    (planted.order_that_spills_l2, "DRAM", "Order the tiles so that 'table' is used again", "data_copy"),
    (planted.table_loaded_again_and_again, "L2", "Load 'table' half as often", "data_copy"),
    (planted.tiny_tiles, "S", "Double the tiles", None),
    (planted.many_blocks_with_little_work, "launch", "Launch 20 blocks in place of 40", None),
    (planted.a_block_for_each_tile, "launch", "Launch 40 blocks in place of 400", None),
    (planted.little_work_under_a_tpipe, "launch", "in place of a TPipe", None),
]


def text_at(location):
    file, line = location.rsplit(":", 1)
    return linecache.getline(file, int(line))


@pytest.mark.parametrize(("kernel", "resource", "words", "line"), PLANTED, ids=[row[0].__name__ for row in PLANTED])
def test_a_planted_bottleneck_is_named_and_following_the_advice_helps(kernel, resource, words, line):
    before, after = kernel(mended=False), kernel(mended=True)
    report = before.to_dict()
    advice, limit = report["explanation"]["advice"], report["bottleneck"]
    assert (before.findings, after.findings) == ((), ())
    assert (limit["resource"], limit["method"]) == (resource, "experiment")
    assert line is None or line in text_at(limit["locations"][0])

    remedy = next(each for each in report["experiments"] if words in (each["advice"] or ""))
    promise = advice.partition(f"{remedy['advice']}. Simulated, that saves ")[2]
    gain, promised = 1 - after.duration_us / before.duration_us, remedy["gain"]
    low, high = {"about": (0.9, 1.1), "at mo": (0.45, 1.05), "at le": (1, 1.5)}[promise[:5]]
    assert f"{promised:.0%}." in promise
    assert gain > 0.15
    assert low * promised <= gain <= high * promised


def test_every_planted_kernel_is_tried():
    kernels = [
        f for f in vars(planted).values() if inspect.isfunction(f) and "mended" in inspect.signature(f).parameters
    ]
    assert set(kernels) == {row[0] for row in PLANTED}


def test_one_more_buffer_is_simulated_as_the_kernel_with_it_runs():
    report = planted.one_buffer(mended=False).to_dict()
    assert "'inputs'" in report["explanation"]["limit"]
    assert "'outputs'" in report["explanation"]["limit"]
    saved = report["duration_us"] - planted.one_buffer(mended=True).duration_us
    assert report["bottleneck"]["saving_us"] == pytest.approx(saved, rel=0.01)


def test_a_buffer_for_which_there_is_no_room_is_said_to_need_smaller_tiles():
    advice = planted.streaming(planted.exps(6), tiles=8, tile=16384, buffers=1).to_dict()["explanation"]["advice"]
    assert "make the tiles smaller, since UB is 65,536 bytes short of that. Simulated, that saves at most" in advice


def test_fewer_blocks_are_not_advised_where_they_are_slower():
    report = planted.streaming(planted.exps(16), tiles=4).to_dict()
    assert report["bottleneck"]["resource"] == "launch"
    assert planted.streaming(planted.exps(16), tiles=4, blocks=20).duration_us > report["duration_us"]
    assert "blocks" not in report["explanation"]["advice"]


def in_turn(x):
    """Ten times: a load of 1000 cycles, and then 640 of arithmetic on it."""
    x, tile = asc.GlobalTensor(x), ub(0, 8000)
    for turn in range(10):
        asc.data_copy(tile, x[8000 * turn :], 8000)
        sync(E.MTE2_V)
        for _ in range(10):
            asc.abs(tile, tile, 4096)
        sync(E.V_MTE2)


def test_the_floor_and_the_reliefs_on_paper():
    alone = {"vector_cores": 1, "cube_cores": 1}
    report = ascsim.launch(in_turn, floats(80_000), chip=PAPER, hardware=alone, auto_sync=False).to_dict()
    times = {each["change"]: each["duration_us"] for each in report["experiments"]}
    assert report["duration_us"] == pytest.approx(16.4, abs=0.1)
    assert report["floor"] == {"resource": "MTE2", "duration_us": 10.0}
    assert times["one more buffer behind flag V_MTE2"] == pytest.approx(10 + 0.64, abs=0.1)
    assert times["MTE2 twice as fast"] == pytest.approx(5 + 6.4, abs=0.1)
    assert times["the vector pipe twice as fast"] == pytest.approx(10 + 3.2, abs=0.1)
    assert report["bottleneck"]["saving_us"] == pytest.approx(9 * 0.64, abs=0.1)


def test_resources_in_balance_are_named_together():
    def kernel(x):
        for turn in range(10):
            asc.data_copy(ub(0, 8000), asc.GlobalTensor(x)[8000 * turn :], 8000)
            for _ in range(10):
                asc.abs(ub(1 << 16, 6336), ub(1 << 16, 6336), 6336)

    alone = {"vector_cores": 1, "cube_cores": 1}
    report = ascsim.launch(kernel, floats(80_000), chip=PAPER, hardware=alone, auto_sync=False).to_dict()
    assert "limited by MTE2 and the vector pipe together" in report["explanation"]["limit"]
    assert report["bottleneck"]["saving_us"] == pytest.approx(5, abs=0.1)


@settings(max_examples=25)
@given(calls())
def test_no_kernel_beats_its_floor_and_no_relief_saves_more_than_the_limit(steps):
    report = launch(steps, cores=2).to_dict()
    reliefs = [each for each in report["experiments"] if each["kind"] == "hardware"]
    assert report["floor"]["duration_us"] <= report["duration_us"]
    assert report["bottleneck"]["saving_us"] >= 0.8 * max(each["gain"] for each in reliefs) * report["duration_us"]
    assert all(0 < each["duration_us"] < float("inf") for each in report["experiments"])


def test_an_empty_kernel_on_a_chip_with_no_launch_cost_is_explained():
    result = ascsim.launch(lambda x: None, floats(8), chip=PAPER)
    assert result.duration_us == 0
    assert "None of the changes" in result.explain().advice
    assert "Limit" in str(result)


def test_a_kernel_that_would_take_too_long_is_read_from_the_critical_path(monkeypatch):
    monkeypatch.setattr(diagnose, "_DEFAULT_SECONDS", 0.001)
    result = planted.idle_cores(mended=False)
    report = result.to_dict()
    assert (report["bottleneck"]["method"], report["bottleneck"]["saving_us"]) == ("critical_path", None)
    assert "read from the critical path" in report["explanation"]["limit"]
    assert report["explanation"]["advice"].startswith("32 of 40 cores get no work. `--explain`")
    assert report["experiments"] == []
    assert "limited by imbalance" in result.explain().limit


def test_an_unfinished_search_names_no_limit_by_experiment(monkeypatch):
    """There is time for a few reliefs, but the first of them does not rule out the rest."""
    whole = ascsim.run(example("gdn_prefill")).to_dict()
    monkeypatch.setattr(diagnose, "_DEFAULT_SECONDS", 0.17)
    assert whole["bottleneck"]["method"] == "experiment"
    assert ascsim.run(example("gdn_prefill")).to_dict()["bottleneck"]["method"] == "critical_path"


def test_advice_that_there_was_no_time_to_try_is_not_said_to_be_useless(monkeypatch):
    def within(seconds):
        monkeypatch.setattr(diagnose, "_DEFAULT_SECONDS", seconds)
        return diagnose.diagnose(result)

    result = planted.sources_in_one_bank_group(mended=False)
    found = [within(milliseconds / 1000) for milliseconds in range(10, 40)]
    openings = [each.advice.split(".")[0] for each in found if each.method == "experiment"]
    assert openings[0] == "There was no time to try every change"
    assert openings[-1].startswith("Leave 256 bytes")
    assert not any(opening.startswith("None") for opening in openings)


def test_explain_keeps_the_advice_for_the_kernel_beside_a_better_mapping():
    advice = ascsim.run(example("speculative_decode")).explain().advice
    assert advice.startswith("Try mapping.scheduler = longest_first")
    assert "unused in UB" in advice


def test_the_steps_of_a_sequence_share_the_second_and_the_longest_comes_first(monkeypatch):
    monkeypatch.setattr(diagnose, "_DEFAULT_SECONDS", 0.35)
    result = ascsim.run(example("moe_block"))
    steps = sorted(result.to_dict()["steps"], key=lambda step: step["duration_us"])
    assert [step["bottleneck"]["method"] for step in (steps[0], steps[-1])] == ["critical_path", "experiment"]
    assert f"{steps[0]['bottleneck']['resource']}*" in str(result)


def test_a_saved_result_gives_the_same_advice():
    result = planted.one_buffer(mended=False)
    result.save("r.ascsim")
    now, later = result.to_dict(), ascsim.Result.load("r.ascsim").to_dict()
    assert all(later[key] == now[key] for key in ("explanation", "experiments", "bottleneck", "floor", "lines"))


def test_a_result_that_was_timed_by_other_rules_quotes_no_saving_against_its_stored_time():
    path = next(p for p in sorted((ROOT / "tests/data/format1").glob("*.ascsim")) if p.stem != "hung")
    old = ascsim.Result.load(path)
    assert "timed it by other rules" in old.to_dict()["explanation"]["limit"]
    assert old.to_dict()["experiments"] == []
    assert "savings are of today's" in cli("show", path, "--explain", "--json").output
