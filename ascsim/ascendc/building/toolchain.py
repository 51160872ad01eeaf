"""Finding a C++ compiler, and the options that it needs."""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen

from ascsim.base.errors import BuildError

Role = Literal["host", "tiling", "AIV", "AIC"]

_INSTALL = "Install clang or g++ (`apt install clang`), or `pip install ziglang`, which is ascsim's `ziglang` extra."

# Without merging like calls, or dropping a frame or a fault, so that each call and crash has its own line.
_ALWAYS = (
    "-std=c++17 -w -gdwarf-4 -fno-pie -fno-omit-frame-pointer -fno-optimize-sibling-calls -ffunction-sections "
    "-fdata-sections -fno-strict-aliasing -fwrapv -ffp-contract=off -fno-delete-null-pointer-checks -fno-finite-loops "
    "-fno-stack-protector -UNDEBUG"
)
_GCC = "-g1 -fpermissive -fmax-errors=1 -Wno-narrowing -fno-diagnostics-show-caret -ftrack-macro-expansion=0"
_CLANG = (
    "-gline-tables-only -ferror-limit=1 -Wno-c++11-narrowing -Wno-register -fno-caret-diagnostics -fbracket-depth=1024 "
    "-fno-spell-checking -mno-omit-leaf-frame-pointer -fno-sanitize=undefined"
)
_KERNELS = "-O1 -fno-builtin"
_GCC_KERNELS = "--param=tsan-instrument-func-entry-exit=0"
_CLANG_KERNELS = (
    "-fignore-exceptions -fno-vectorize -fno-slp-vectorize -mllvm -tsan-instrument-func-entry-exit=0 "
    "-mllvm -tsan-instrument-atomics=0 -mllvm -tsan-instrument-read-before-write -mllvm -enable-tail-merge=false "
    "-mllvm -simplifycfg-sink-common=false -mllvm -simplifycfg-hoist-common=false"
)
# runtime/pointers.h and divisions.h say what these are for. g++ 12 miscompiles `(c ? a : b)[i / 2]` if it checks
# divisions, so there only the trap tells. Zig would bring the sanitizers' own library, so its driver is not told.
_SANITIZERS = {
    "gcc": "-fsanitize=thread,return",
    "clang": "-fsanitize=thread,return,integer-divide-by-zero",
    "zig": "-Xclang -fsanitize=thread,return,integer-divide-by-zero -Xclang -fsanitize-recover=integer-divide-by-zero",
}


@frozen
class Compiler:
    command: tuple[str, ...]
    family: Literal["clang", "gcc", "zig"]
    version: str

    def options(self, role: Role | None = None) -> list[str]:
        """With no `role`, they are for our own runtime."""
        is_gcc = self.family == "gcc"
        for_kernels = f"{_KERNELS} {_SANITIZERS[self.family]} {_GCC_KERNELS if is_gcc else _CLANG_KERNELS}"
        own = "-O2" if role in (None, "host") else "-O0" if role == "tiling" else for_kernels
        return f"{_ALWAYS} {_GCC if is_gcc else _CLANG} {own}".split()

    @property
    def all_types(self) -> list[str]:
        """Options that put each class in use into the debug information."""
        return ["-g2", "-femit-class-debug-always" if self.family == "gcc" else "-fstandalone-debug"]

    def overriding(self, folder: Path) -> list[str]:
        """Options that make a folder's headers system headers, found before the C library's."""
        if self.family == "zig":  # which puts its own folders before any -isystem
            return [f"-I{folder}", *(f"--system-header-prefix={header.name}" for header in folder.iterdir())]
        return [f"-isystem{folder}"]

    @property
    def standards(self) -> list[list[str]]:
        """To try in turn, on text that was preprocessed as C++17. Clang allows there some of what g++ has as C++20."""
        return [["-std=c++20", "-fno-char8_t", "-fno-coroutines"], []] if self.family == "gcc" else [[]]

    def link(self, objects: Sequence[Path], role: Role, target: Path) -> subprocess.CompletedProcess[bytes]:
        for_cores = role in ("AIV", "AIC")
        wrapped = ["abort", "exit", "memcpy", "memmove", "memset"] if for_cores else ["abort"]
        options = ["-no-pie", "-pthread", "-Wl,--gc-sections", *(f"-Wl,--wrap={name}" for name in wrapped)]
        if role == "tiling" and self.family != "zig":  # operators/host_build.py reads the names that are missing
            options += ["-Wl,--no-demangle", "-Wl,--allow-multiple-definition"]
        arguments: list[str | Path] = [*options, *objects, "-o", target]
        if self.family == "zig" and for_cores:  # it takes minutes to build a C++ library, which few kernels need
            as_c = evolve(self, command=(*self.command[:-1], "cc")).run(arguments, target.parent)
            if as_c.returncode == 0:
                return as_c
        return self.run(arguments, target.parent)

    def run(self, arguments: Sequence[str | Path], folder: Path) -> subprocess.CompletedProcess[bytes]:
        command = [*self.command, *map(str, arguments)]
        environment = os.environ | {"LC_ALL": "C"}
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, cwd=folder, env=environment)


def find_compiler(choices: Sequence[str] = ("clang++", "g++", "ziglang")) -> Compiler:
    """The one that ASCSIM_CXX names, or else the first that is here. The vendor's for kernels is built on clang."""
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise BuildError("ascsim runs C++ only on Linux, on x86-64 or AArch64. Use WSL, a container or a Linux server.")
    asked = os.environ.get("ASCSIM_CXX")
    for name in [asked] if asked else choices:
        if name == "ziglang" and importlib.util.find_spec(name):
            return _identified((sys.executable, "-m", name, "c++"))
        if path := shutil.which(name):
            return _identified((os.path.abspath(path),))
    lacking = f"ASCSIM_CXX names '{asked}', which is not a program here" if asked else "there is no C++ compiler here"
    raise BuildError(f"{lacking}. {_INSTALL}")


@cache
def _identified(command: tuple[str, ...]) -> Compiler:
    try:
        version = subprocess.run([*command, "--version"], capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise BuildError(f"{command[0]} does not work as a C++ compiler: {error}. {_INSTALL}") from None
    return Compiler(command, "zig" if "ziglang" in command else "clang" if "clang" in version else "gcc", version)
