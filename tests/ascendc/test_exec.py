"""Whole programs, over the ACL runtime."""

import json
import os
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.cpp import COMPILERS, KERNELS, marked, source

FILE = KERNELS / "program.cpp"


def execute(task, *options):
    result = cli("exec", FILE, "--chip", "910B3", "--json", "--engine", "simpy", *options, "--", task)
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_launches_share_a_device_and_events_give_simulated_time(compiler, monkeypatch):
    monkeypatch.setenv("ASCSIM_CXX", compiler)
    status, report = execute("pass")
    first, second = report["launches"]
    assert (status, report["exit_code"], report["warnings"]) == (0, 0, [])
    assert report["stdout"] == f"starts\nadds 2\nadds 4\n7 in {second['duration_us']:.3f} us\n"
    assert (first["traffic"]["dram_read_bytes"], second["traffic"]["dram_read_bytes"]) == (1024, 0)


def test_the_output_comes_before_the_reports_and_views_are_written():
    result = cli("exec", FILE, "--timeline", "t.png", "--html", "p.html", "--launch", 2, "--", "pass")
    assert result.stdout.index("7 in") < result.stdout.index("Launch 1: add") < result.stdout.index("Launch 2: add")
    assert Path("t.png").stat().st_size
    assert "program.cpp" in Path("p.html").read_text()


def test_it_fails_if_the_program_does():
    status, report = execute("fail")
    assert (status, report["exit_code"]) == (1, 3)


def test_it_fails_if_a_launch_has_an_error():
    status, report = execute("overrun")
    finding = report["launches"][1]["findings"][0]
    assert (status, report["exit_code"], finding["locations"]) == (1, 0, [marked(FILE, "the load")])
    assert "past the end of 'data'" in finding["message"]


def test_a_launch_of_no_blocks_stops_it_and_keeps_the_earlier_reports():
    status, report = execute("none")
    assert (status, len(report["launches"]), "launches add on 0 blocks" in report["error"]) == (1, 1, True)


@pytest.mark.parametrize(("task", "severity"), [("uncleared", "warning"), ("unwritten", "error")])
def test_fresh_memory_is_not_to_be_read(task, severity):
    found = execute(task)[1]["launches"][0]["findings"]
    assert {(each["code"], each["severity"]) for each in found} == {("uninitialised-read", severity)}


def test_huge_tensors_need_timing_only():
    assert "Use --timing-only" in execute("huge")[1]["error"]
    status, report = execute("huge", "--timing-only")
    assert (status, len(report["launches"])) == (0, 2)
    assert "its own checks and its exit code mean nothing" in report["warnings"][0]


def test_a_crash_of_the_host_gives_its_line():
    status, report = execute("peek")
    assert status == 1
    assert report["error"].startswith(f"{marked(FILE, 'peek')}: on the host, the host uses a pointer to the device")


def test_a_program_finds_itself_in_the_working_folder():
    _, report = execute("find")
    assert (Path(report["stdout"]).parent, os.listdir()) == (Path.cwd(), [])
    assert report["warnings"] == ["it launched no kernel."]


def test_a_kernel_alone_is_pointed_to_the_workload():
    result = cli("exec", source("__global__ void alone() {}"))
    assert (result.exit_code, "there is no main()" in result.stderr) == (2, True)


def test_an_asc_file_may_declare_dt_undefined_as_the_vendors_samples_do():
    Path("own.asc").write_text(
        '#include "kernel_operator.h"\nenum { DT_UNDEFINED = 7 };\nint main() { return DT_UNDEFINED; }'
    )
    assert json.loads(cli("exec", "own.asc", "--json").stdout)["exit_code"] == 7
