"""`ascsim exec` on a script: its output, its exit status and its errors."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, cli
from tests.support.pyasc import execute, findings, kernel, line_of, passed, script

DOUBLE = """
    @asc.jit
    def double(x: asc.GlobalAddress, z: asc.GlobalAddress, count: asc.ConstExpr[int]):
        pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1)
        out = asc.TQue(P.VECOUT, 1)
        pipe.init_buffer(que=queue, num=1, len=count * x.dtype.sizeof())
        pipe.init_buffer(out, 1, count * 4)
        a = queue.alloc_tensor(x.dtype)
        asc.data_copy(a, gm(x + asc.get_block_idx() * count), count=count)  # load
        queue.enque(a)
        a, b = queue.deque(x.dtype), out.alloc_tensor(z.dtype)
        asc.add(b, a, a, count)
        out.enque(b)
        asc.data_copy(gm(z)[asc.get_block_idx() * count :], out.deque(z.dtype), count)

    x, y, z = np.arange(256, dtype="f4"), np.zeros(256, "f4"), np.zeros(256, "f4")
"""
TWICE = """
    double[4, rt.current_stream()](x, y, 64)
    double[2](y, z, count=128, always_compile=True)
"""
TESTS = """
    import pytest

    @pytest.mark.parametrize("cores", [1, 2])
    def test_double(cores):
        double[cores](x, y, 256 // cores)
        assert y[-1] == 510

    def test_wrong():
        assert y[-1] == 1
"""


def test_launches_share_a_device_and_the_script_gets_its_arguments():
    file = script(DOUBLE, TWICE, "import sys; print(z[-1], sys.argv[1:], __name__); sys.stdout.buffer.write(b'raw')")
    status, report = execute(file, "--chip", "910B3", "--", "-r", "Model")
    assert (status, report["exit_code"], report["warnings"], findings(report)) == (0, 0, [], [])
    assert report["stdout"] == "1020.0 ['-r', 'Model'] __main__\nraw"
    seen = [(each["workload"], each["chip"], each["traffic"]["dram_read_bytes"]) for each in report["launches"]]
    assert seen == [("double", "Ascend910B3", 1024), ("double", "Ascend910B3", 0)]


def test_the_output_comes_first_and_views_are_written_where_the_command_ran():
    Path("elsewhere").mkdir()
    result = cli("exec", script(DOUBLE, TWICE, "import os; os.chdir('elsewhere'); print('done')"), "--html", "p.html")
    assert result.stdout.index("done") < result.stdout.index("Launch 1: double") < result.stdout.index("Launch 2")
    assert "script.py" in Path("p.html").read_text()


def test_an_error_finding_fails_it_and_gives_the_script_s_line_and_names():
    status, report = execute(script(DOUBLE, "double[1](x[:64], z[:128], 128)"))
    (found,) = findings(report)
    assert (status, report["exit_code"], found["locations"]) == (1, 0, [line_of("load")])
    assert "past the end of 'x'" in found["message"]


@pytest.mark.parametrize(("ending", "code"), [("raise SystemExit(3)", 3), ("raise SystemExit('bad')", 1), ("1 +", 1)])
def test_it_fails_if_the_script_does(ending, code):
    status, report = execute(script(ending))
    assert (status, report["exit_code"]) == (1, code)


def test_an_exception_shows_only_the_script_s_lines():
    file = script(DOUBLE, TWICE, kernel("for i in range(2):\n    {}[i]  # here"))
    status, report = execute(file)
    files = [line for line in report["traceback"].splitlines() if line.startswith("  File")]
    assert (status, len(report["launches"]), len(files)) == (1, 2, 2)
    assert '"{}", line {}, in kernel'.format(*line_of("here").split(":")) in files[1]
    assert report["traceback"] in cli("exec", file).stderr


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("asc.load_image_to_local(1)", "ascsim does not have asc.load_image_to_local"),
        ("asc.adv.nothing", "ascsim does not have asc.adv.nothing"),
        ("asc.data_cpy", "Did you mean 'data_copy'?"),
        ("asc.TPipe().get_base_addr(P.A1)", "ascsim does not have TPipe.get_base_addr"),
        ("rt.malloc(8)", "ascsim does not have asc.lib.runtime.malloc"),
        ("asc.get_block_idx() // 0", "divides 0 by zero"),
        ("asc.LocalTensorAuto(asc.half, 16)[0:8]", "has only a start"),
        ("asc.adv.softmax(*[asc.LocalTensorAuto(asc.half, 16)] * 4, None)", "Call set_shape_info"),
        ("asc.array(asc.int32, 2)[2]", "outside an array of 2"),
        ("asc.array(asc.int32, 2)[1]", "read before it is written"),
    ],
)
def test_what_ascsim_refuses_is_named_with_its_line(code, words):
    status, report = execute(script(kernel(f"{code}  # here")))
    assert (status, words in report["error"], line_of("here") in report["error"]) == (1, True, True)


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        ("double[0](x, z, 8)", "block_dim"),
        ("double[1]([1], z, 8)", "'x' is [1]"),
        ("double[1](1 << 31, z, 8)", "passes an int as int32"),
        ("asc.jit(insert_syncs=True)(gm)", "Did you mean 'insert_sync'?"),
    ],
)
def test_a_bad_launch_is_explained(launch, words):
    assert words in execute(script(DOUBLE, launch))[1]["error"]


@pytest.mark.parametrize("arguments", [["absent.py"], ["script.py", "more.py"], ["script.py", "-D", "X"]])
def test_a_bad_command_is_refused(arguments):
    script()
    result = cli("exec", *arguments)
    assert (result.exit_code, arguments[0] in result.stderr, "Traceback" in result.stderr) == (2, True, False)


@pytest.mark.parametrize(("options", "chip"), [((), "Ascend910B4"), (("--chip", "910B1"), "Ascend910B1")])
def test_the_script_chooses_the_chip_unless_the_command_does(options, chip):
    asks = "config.set_platform('NPU', config.Platform.Ascend910B4); print(rt.current_platform())"
    report = execute(script(asks, DOUBLE, TWICE), *options)[1]
    assert (report["launches"][0]["chip"], report["stdout"].strip()) == (chip, chip)
    assert len(report["warnings"]) == len(options) // 2


def test_timing_only_gives_the_same_time_and_ignores_the_script_s_verdict():
    file = script(DOUBLE, TWICE, "assert z[-1]")
    status, report = execute(file, "--timing-only")
    assert (status, report["exit_code"], report["duration_us"]) == (0, 1, execute(file)[1]["duration_us"])
    assert execute(script(DOUBLE, TWICE, "misspelt"), "--timing-only")[0] == 1


@pytest.mark.parametrize(
    ("selection", "status", "code", "launches"), [("double", 0, 0, 2), ("test_", 1, 1, 2), ("absent", 1, 5, 0)]
)
def test_a_file_of_tests_goes_to_pytest(selection, status, code, launches, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    got, report = execute(script(DOUBLE, TESTS), "--", "-k", selection)
    assert (got, report["exit_code"], len(report["launches"])) == (status, code, launches)


def test_a_file_that_calls_its_own_test_runs_once():
    assert len(passed(DOUBLE, TESTS, "test_double(1)")["launches"]) == 1


def test_its_modules_are_found_and_none_is_left_behind():
    script(DOUBLE, name="kernels.py")
    before = sys.path.copy(), sys.meta_path.copy()
    imports = "from kernels import *\nfrom asc.language.core.dtype import KnownTypes\nimport torch_npu"
    assert len(passed(imports, TWICE)["launches"]) == 2
    assert (sys.path, sys.meta_path) == before
    assert not {"asc", "asc.runtime.config", "kernels", "torch_npu"} & sys.modules.keys()


FAKE_TORCH = """
import numpy, types
modes = []

class TorchFunctionMode:
    def __enter__(self): modes.append(self)
    def __exit__(self, *_): modes.pop()

overrides = types.SimpleNamespace(TorchFunctionMode=TorchFunctionMode)

class Tensor:
    def __init__(self, array, device): self.array, self.dtype, self.device = array, array.dtype, device
    def detach(self): return self
    def numpy(self): return self.array

def tensor(array, **options):
    return modes[-1].__torch_function__(Tensor, (), (array,), options)
"""


def test_a_tensor_on_the_npu_is_one_on_the_cpu():
    Path("torch.py").write_text(FAKE_TORCH)
    launch = """
        import torch
        double[1](torch.tensor(x, device="npu:0"), torch.tensor(z, device="npu"), 256)
        torch.npu.synchronize()
        assert z[3] == 6
    """
    assert not findings(passed(DOUBLE, launch))


def test_a_strided_tensor_draws_a_warning():
    assert "'x' is not contiguous" in passed(DOUBLE, "double[1](x[::2], z[:128], 128)")["warnings"][0]


def test_what_a_subprocess_prints_stays_out_of_the_json():
    file = script("import os; os.system('echo noise')")
    command, path = [sys.executable, "-m", "ascsim", "exec", file, "--json"], {"PYTHONPATH": str(ROOT)}
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | path)
    assert (result.stdout[0], result.stderr) == ("{", "noise\n")
