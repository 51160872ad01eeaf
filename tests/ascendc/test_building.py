"""From a user's files to a kernel: the dialect, the cache, and what is said when that fails."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ascsim
from ascsim.ascendc.building import build, toolchain
from ascsim.ascendc.building.headers import LIBC, RUNTIME, include_folders
from tests.support import cli, rgdr
from tests.support.cpp import COMPILERS, HEAD, KERNELS, source

WRITES = "__global__ __aicore__ void write(__gm__ int32_t* z) {{ z[0] = {}; }}\n"


def written(kernel, *args, chip="910B1"):
    z = np.zeros(1, np.int32)
    ascsim.launch(kernel, z, *args, chip=chip, engine="simpy")
    return z[0]


@pytest.fixture(params=COMPILERS)
def compiler(request, monkeypatch):
    monkeypatch.setenv("ASCSIM_CXX", request.param)


def test_the_vendors_dialect_builds(compiler):
    z = np.zeros(8, np.int32)
    kernel = ascsim.load_kernel(KERNELS / "dialect.cpp", "dialect<int16_t, 3>")
    assert not ascsim.launch(kernel, z, 0, 4, chip="910B1", block_dim=1, engine="simpy").findings
    assert z.tolist() == [3, 21, 1, 2, 5, 4, 2, 2201]


def test_a_build_is_used_again_until_an_included_file_changes(monkeypatch):
    source("constexpr int VALUE = 1;", "common/deep/value.h", head="")
    source('#include "deep/value.h"', "common/own.h", head="")
    name, compiled, make = source('#include "own.h"\n' + WRITES.format("VALUE")), [], build.Build._make
    monkeypatch.setattr(build.Build, "_make", lambda *args: compiled.append(args) or make(*args))
    assert [written(ascsim.load_kernel(name, include=["common"])) for _ in range(2)] == [1, 1]
    assert len(compiled) == 1
    stamp = os.stat("common/deep/value.h")
    source("constexpr int VALUE = 2;", "common/deep/value.h", head="")
    os.utime("common/deep/value.h", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert written(ascsim.load_kernel(name, include="common")) == 2


def test_constants_and_defines_leave_the_file_alone():
    text = "constexpr int A = 1, B{2};\nstruct S { static constexpr int C = (A > 0 ? 3 : 4); };\n"
    name = source(text + WRITES.format("A * 1000 + B * 100 + S::C * 10 + D"))
    assert written(ascsim.load_kernel(name, defines={"D": 4}, constants={"B": 7, "C": "A + 4"})) == 1754
    assert text in Path(name).read_text()
    with pytest.raises(ascsim.ScenarioError, match=r"constants\.E: the source defines no"):
        ascsim.load_kernel(name, defines={"D": 4}, constants={"E": 1})


def test_a_constant_is_changed_only_where_it_is_clear_which():
    text = """constexpr int TILE = 1;
    namespace one { const uint8_t SIZE(2); }
    struct Two { static constexpr int SIZE = 3; };
    int tail(int n) { const int TILE = n % 4; return TILE; }
    """
    name = source(text + WRITES.format("TILE * 1000 + one::SIZE * 100 + Two::SIZE * 10 + tail(7)"))
    assert written(ascsim.load_kernel(name, constants={"TILE": 5, "one::SIZE": 6})) == 5633
    for constants, words in [
        ({"SIZE": 1}, r"different values at \S*kernel.cpp:4 and \S*kernel.cpp:5"),
        ({"one::SIZE": 256}, "is uint8_t, which cannot hold 256"),
        ({"TILE": 2.5}, "is int, which cannot hold 2.5"),
    ]:
        with pytest.raises(ascsim.ScenarioError, match=words):
            ascsim.load_kernel(name, constants=constants)


def test_a_kernel_for_split_cores_is_refused_where_it_would_do_nothing():
    kernel = ascsim.load_kernel(source("__global__ void run(__gm__ int* z) { if ASCEND_IS_AIV { z[0] = 1; } }"))
    with pytest.raises(ascsim.KernelError, match="does nothing on Ascend310P3"):
        written(kernel, chip="310P3")


def test_each_chip_has_its_macros():
    kernel = ascsim.load_kernel(source(WRITES.format("__NPU_ARCH__ * 1000 + __CCE_AICORE__")))
    assert [written(kernel, chip=chip) for chip in ("910B1", "950PR", "310P3")] == [2201220, 3510310, 2002200]


def test_files_as_users_save_them():
    text = HEAD + "// 写一个数\n" + WRITES.format("sizeof(TEXT)")
    Path(name := "-a b; $(c) 核.asc").write_bytes(text.replace("\n", "\r\n").encode("gbk"))
    Path("bom.cpp").write_text("int unused;", "utf-8-sig")
    assert written(ascsim.load_kernel([name, "bom.cpp"], defines={"TEXT": '"`x` $y"'})) == 7
    Path(name).write_text(text, "utf-16")
    with pytest.raises(ascsim.ScenarioError, match="UTF-16"):
        ascsim.load_kernel(name)


def test_a_struct_is_passed_by_value_or_as_tiling():
    class Tiling(ctypes.Structure):
        _fields_ = ("rows", ctypes.c_uint8), ("columns", ctypes.c_int32)

    text = """struct Tiling { uint8_t rows; int32_t columns; };
    __global__ __aicore__ void area(__gm__ int32_t* z, Tiling own, GM_ADDR tiling) {
        REGISTER_TILING_DEFAULT(Tiling);
        GET_TILING_DATA(data, tiling);
        z[0] = own.rows * own.columns + data.rows * data.columns;
    }"""
    kernel, in_gm = ascsim.load_kernel(source(text)), np.int32([100, 100])
    assert written(kernel, Tiling(3, 5), in_gm) == 10015
    for args, words in [([b"short", in_gm], "'own' of area: is a struct of 8 bytes"), ([Tiling()], "takes 3 arg")]:
        with pytest.raises(ascsim.ScenarioError, match=words):
            written(kernel, *args)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("AscendC::Frobnicate(1);", "ascsim does not have AscendC::Frobnicate"),
        ("Reg::RegTensor<float> held;", "the 950's register API"),
        ("Add(LocalTensor<half>(), 1, 2);", "no form of Add"),
        ("int unfinished", "expected"),
    ],
)
def test_an_error_is_short_and_at_the_users_line(compiler, line, words):
    name = source(f"template <class T> void helper() {{\n{line} }}\n__global__ void run() {{ helper<int>(); }}")
    with pytest.raises(ascsim.BuildError, match=rf"kernel\.cpp:4: .*{re.escape(words)}") as error:
        build.Build(build.Project.of(name), "A2").prepare()
    assert len(str(error.value).splitlines()) == 2


def test_a_macro_that_we_lack_is_named_and_not_its_argument(compiler):
    with pytest.raises(ascsim.BuildError, match=r"kernel\.cpp:4: MAKE_POOL is not defined"):
        ascsim.load_kernel(source("struct Pool {\nMAKE_POOL(Pool, AscendC::TPosition::VECCALC, 16); };"))
    with pytest.raises(ascsim.BuildError, match=r"kernel\.cpp:4: lost is not declared"):
        ascsim.load_kernel(source("void OWN_CALL(int) {\nOWN_CALL(lost); }"))


def test_the_entry_must_be_clear():
    name = source("__global__ void first() {}\n__global__ void second() {}")
    for entry, words in [(None, "Name the entry, from: (first|second), "), ("frist", "first")]:
        with pytest.raises(ascsim.BuildError, match=words):
            ascsim.load_kernel(name, entry)
    with pytest.raises(ascsim.BuildError, match=r"kernel\.cpp:3: there is no header 'own\.h'.*-I"):
        ascsim.load_kernel(source('#include "own.h"'))


@pytest.mark.parametrize("compiler", COMPILERS[:2])
def test_a_macro_may_have_a_name_that_our_headers_declare(compiler, monkeypatch):
    monkeypatch.setenv("ASCSIM_CXX", compiler)
    text = '#include "lib/matmul_intf.h"\nstatic_assert(M + N + K + RANK == 10);\n__global__ void own() {}'
    assert ascsim.load_kernel(source(text), defines={"M": 1, "N": 2, "K": 3, "RANK": 4}).__name__ == "own"


def test_without_a_compiler_all_else_works(monkeypatch):
    monkeypatch.delenv("ASCSIM_CXX", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(toolchain.importlib.util, "find_spec", lambda *_: None)
    result = cli("exec", source("int main() {}"))
    assert (result.exit_code, "Install clang or g++" in result.stderr, "ziglang" in result.stderr) == (2, True, True)
    assert ascsim.run(rgdr()).duration_us > 0


@pytest.mark.parametrize("name", COMPILERS[:2])
def test_our_own_code_builds_without_a_warning(name):
    headers = "kernel_operator.h acl/acl.h acl/acl_prof.h opdev/fp16_t.h tiling/tiling_api.h lib/matmul_intf.h"
    text = "".join(f'#include "{header}"\n' for header in headers.split())
    folders = [f"-I{folder}" for folder in (LIBC, *include_folders())]
    options = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", *folders]
    files = [source(text, head=""), *RUNTIME.glob("*.cpp")]
    done = subprocess.run([name, *options, "-DASCSIM_ARCH=2201", *files], capture_output=True, text=True)
    assert (done.stderr, done.returncode) == ("", 0)
