"""The cube core's registers. Setting one issues nothing, and changes what later loads, Mmads and copies do."""

from typing import Any

from ascsim.isa.img2col import FeatureMap, Repeats
from ascsim.isa.op import Ref
from ascsim.recorder import unit_flags
from ascsim.recorder.core import Core, whole
from ascsim.recorder.state import Matrices, replaced

_LEAST_BOUNDARY = 1024


def change(core: Core, **registers: Any) -> None:
    core.change_modes(cube=core.state.modes.cube._replace(**registers))


def set_feature_map(core: Core, image: FeatureMap, is_right: bool) -> None:
    change(core, feature_maps=replaced(core.state.modes.cube.feature_maps, bool(is_right), whole(image)))


def set_padding(core: Core, bits: int) -> None:
    """`bits` are those of one element."""
    change(core, padding_bits=bits)


def set_repeats(core: Core, repeats: Repeats) -> None:
    """SetLoadDataRepeat. Where the register also holds a dst_stride, the library only keeps this for later."""
    register = "library_repeats" if core.architecture.loads_fractals_by_column else "repeats"
    change(core, **{register: whole(repeats._replace(dst_stride=0))})


def set_repeats_with_stride(core: Core, repeats: Repeats) -> None:
    if not core.architecture.loads_fractals_by_column:
        core.report("unsupported", f"{core.chip.name} has no dst_stride for img2col. Use set_load_data_repeat.")
    change(core, repeats=whole(repeats))


def set_boundary(core: Core, address: int) -> None:
    if core.architecture.loads_fractals_by_column:
        core.report("unsupported", f"{core.chip.name} has no set_load_data_boundary. Load each part by itself.")
    elif address and (address < _LEAST_BOUNDARY or address % 32):
        message = f"the boundary is {address:,}, and must be 0, or a multiple of 32 from {_LEAST_BOUNDARY:,} up."
        core.report("field-range", message)
    else:
        change(core, boundary=whole(address))


def set_hf32(core: Core, is_on: bool) -> None:
    change(core, uses_hf32=bool(is_on))


def set_hf32_rounding(core: Core, ties_to_zero: bool) -> None:
    change(core, hf32_ties_to_zero=bool(ties_to_zero))


def set_matrices(core: Core, matrices: Matrices) -> None:
    """SetFixpipeNz2ndFlag."""
    change(core, matrices=whole(matrices))


def set_quant_word(core: Core, word: int) -> None:
    """SetFixpipePreQuantFlag."""
    change(core, quant_word=whole(word))


def set_fixpipe_config(core: Core, words: Ref | None, lowers_unit_flags: bool) -> None:
    """SetFixPipeConfig. A tensor in L0C is the way to give no words."""
    if words and words.memory not in ("FB", "L0C"):
        message = f"set_fix_pipe_config takes a tensor at C2PIPE2GM, and '{words.buffer.label}' is in {words.memory}."
        core.report("unsupported", f"{message} Copy it there first.")
    change(core, quant_words=words if words and words.memory != "L0C" else None)
    if lowers_unit_flags:
        unit_flags.lower_all(core)
