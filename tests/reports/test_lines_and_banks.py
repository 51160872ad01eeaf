"""What each source line costs, and what is lost to UB's banks."""

import linecache

import pytest

import ascsim
from ascsim import lang as asc
from ascsim.analysis.occupancy import pipe_spans
from ascsim.workloads.rgdr.kernel import Kernel
from tests.support import PAPER, E, P, example, floats, planted, ub


def by_text(rows):
    return {linecache.getline(*_split(row["location"])).strip(): row for row in rows}


def _split(location):
    file, line = location.rsplit(":", 1)
    return file, int(line)


def load(tile, source, count):
    asc.data_copy(tile, source, count)


def two_loads(x):
    x, tile = asc.GlobalTensor(x), ub(0, 8000)
    load(tile, x, 8000)
    load(tile, x, 800)
    asc.set_flag(E.MTE2_V)
    asc.wait_flag(E.MTE2_V)
    asc.abs(tile, tile, 6400)


def test_lines_on_paper():
    """The loads take 1000 and 100 cycles, and the arithmetic 100. Each call also takes one to issue."""
    result = ascsim.launch(two_loads, floats(8000), chip=PAPER, block_dim=3, auto_sync=False, checks="cheap")
    lines = by_text(result.to_dict()["lines"])
    copy, wait = lines["asc.data_copy(tile, source, count)"], lines["asc.wait_flag(E.MTE2_V)"]
    assert next(iter(lines.values())) is copy
    assert (copy["calls"], copy["busy_us"], copy["stall_us"]) == (6, pytest.approx(1.102), 0)
    assert copy["critical_share"] == pytest.approx(1100 / 1200, abs=0.01)
    assert wait["stall_us"] == pytest.approx(1.1, abs=0.005)
    assert lines["asc.abs(tile, tile, 6400)"]["busy_us"] == pytest.approx(0.101)
    callers = by_text(way | {"location": way["stack"][1]} for way in copy["callers"])
    assert {text: way["busy_us"] for text, way in callers.items()} == pytest.approx(
        {"load(tile, x, 8000)": 1.001, "load(tile, x, 800)": 0.101}
    )
    assert str(result).count("  from test_lines_and_banks.py:") == 2
    assert len(result.to_frame("lines")) == len(lines)


def test_the_lines_of_a_mixed_kernel_add_up_to_its_pipes():
    report = ascsim.run(example("int8_epilogue")).to_dict()
    means = [
        sum(pipe["busy_us"] for core in own for pipe in core["pipes"].values()) / len(own)
        for own in ([core for core in report["cores"] if core["name"].startswith(kind)] for kind in ("AIC", "AIV"))
    ]
    assert sum(line["busy_us"] for line in report["lines"]) == pytest.approx(sum(means), rel=0.02)
    on_path = sum(line["critical_share"] for line in report["lines"])
    assert on_path == pytest.approx(report["kernel_us"] / report["duration_us"], abs=0.02)


def adding(dst, a, b, **hardware):
    def kernel(x):
        for _ in range(10):
            asc.add(ub(dst, 6400, name="z"), ub(a, 6400, name="a"), ub(b, 6400, name="b"), 6400)

    return ascsim.launch(kernel, floats(8), chip=PAPER, hardware=hardware, block_dim=2, checks="cheap").to_dict()


def test_two_sources_in_one_group_lose_a_cycle_in_each_repeat():
    report = adding(1 << 17, 0, 25_600)
    assert report["efficiency"]["bank_conflict_us"] == pytest.approx(10 * 100 / 1000)
    (row,) = report["bank_conflicts"]
    assert (row["cause"], row["buffers"], row["lost_us"]) == ("sources", ["a", "b"], pytest.approx(1))
    assert row["location"] == report["lines"][0]["location"]
    assert [(gap["before"], gap["bytes"]) for gap in report["bank_padding"]["gaps"]] == [("b", 256)]
    cured = adding((1 << 17) + 256, 0, 25_600 + 256)
    assert (cured["efficiency"]["bank_conflict_us"], cured["bank_conflicts"], cured["bank_padding"]) == (0, [], None)
    assert report["pipes"]["vec_us"] - cured["pipes"]["vec_us"] == pytest.approx(report["bank_padding"]["saved_us"])


def test_a_write_that_meets_the_reads_is_lifted_into_the_next_bank():
    report = adding(51_456, 0, 25_856, ub_read_write_cycles=0.5)
    assert report["efficiency"]["bank_conflict_us"] == pytest.approx(0.5)
    assert (report["bank_conflicts"][0]["cause"], report["bank_conflicts"][0]["buffers"][0]) == ("write", "z")
    assert [(gap["before"], gap["address"] + gap["bytes"]) for gap in report["bank_padding"]["gaps"]] == [
        ("z", 1 << 16)
    ]


def test_no_padding_is_offered_that_would_overflow_ub():
    report = adding(196_608 - 25_600, 0, 25_600)
    assert (report["efficiency"]["bank_conflict_us"], report["bank_padding"]) == (pytest.approx(1), None)


def test_strided_blocks_are_told_from_colliding_buffers():
    result = planted.strided_blocks(mended=False)
    (row,) = result.to_dict()["bank_conflicts"]
    assert (row["cause"], row["buffers"]) == ("stride", ["matrix"])
    assert "No gap between buffers" in str(result)


@pytest.mark.parametrize("name", ["qwen_decode_910b", "speculative_decode"])
def test_rgdr_with_the_advised_unused_buffers_runs_as_was_promised(name, monkeypatch):
    report = ascsim.run(example(name)).to_dict()
    gaps = {gap["before"]: gap["bytes"] for gap in report["bank_padding"]["gaps"]}
    promised = next(each for each in report["experiments"] if each["change"].startswith("a padding"))
    carve = Kernel.carve

    def carve_after_gap(self, name, count):
        if name in gaps:
            carve(self, "unused", gaps[name] // 4)
        return carve(self, name, count)

    monkeypatch.setattr(Kernel, "carve", carve_after_gap)
    padded = ascsim.run(example(name))
    assert padded.findings == ()
    assert padded.duration_us == pytest.approx(promised["duration_us"], rel=1e-3)
    assert promised["gain"] > 0.1


def test_no_gap_is_offered_inside_a_pool_which_it_would_overflow():
    def kernel(x):
        pipe, pool, a, b, z = asc.TPipe(), asc.TBufPool(P.VECCALC), *(asc.TBuf(P.VECCALC) for _ in range(3))
        pipe.init_buf_pool(pool, 3 * 16384)
        for buffer in (a, b, z):
            pool.init_buffer(buffer, 16384)
        for _ in range(100):
            asc.add(*(buffer.get(asc.float32) for buffer in (z, a, b)), 4096)

    report = ascsim.launch(kernel, floats(8), chip="910B1", checks="cheap").to_dict()
    assert report["efficiency"]["bank_conflict_us"] > 3
    assert report["bank_padding"] is None


def test_calls_are_the_users_own_and_auto_sync_is_named():
    def kernel(x):
        for _ in range(5):
            asc.duplicate(ub(0, 64), 1.0, 64)
            asc.exp(ub(0, 64), ub(0, 64), 64)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    result = ascsim.launch(kernel, floats(8), chip="910B1", block_dim=2, checks="cheap")
    report = result.to_dict()
    assert [line["calls"] for line in report["lines"]] == [10, 10, 10]
    assert list(by_text({"location": line} for line in report["auto_sync"])) == ["asc.exp(ub(0, 64), ub(0, 64), 64)"]
    assert "need `--checks all`" in " ".join(str(result).split())
    assert "--checks all" not in str(ascsim.launch(kernel, floats(8), chip="910B1"))


def test_a_load_that_hides_in_the_latency_of_the_one_before_still_has_its_own_time():
    """Each takes 32 cycles. The first misses, and so has 500 of latency."""

    def kernel(x):
        asc.data_copy(ub(0, 256), asc.GlobalTensor(x), 256)
        asc.data_copy(ub(1024, 256), asc.GlobalTensor(x), 256)

    result = ascsim.launch(kernel, floats(256), chip=PAPER, hardware={"miss_latency_cycles": 500}, checks="cheap")
    ((_, busy, _),) = [each for each in pipe_spans(result.plan.program, result.timeline, 0) if each[0].name == "MTE2"]
    assert (busy.begin.tolist(), busy.end.tolist()) == ([1, 33], [33, 533])
    assert sorted(line["busy_us"] for line in result.to_dict()["lines"]) == pytest.approx([0.033, 0.501])
