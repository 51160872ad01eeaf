"""A chip: every figure that the simulator uses. The values and their sources are in models/."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal

from attrs import evolve, field, frozen

from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.dtypes import DataType
from ascsim.base.errors import ScenarioError, suggest
from ascsim.files.documents import folded_keys
from ascsim.files.records import Range, convert, hint_of, keys_of
from ascsim.hardware.linked import linked_values
from ascsim.program.instruction import Memory

Cores = Annotated[int, Range(1, 1024)]
Bytes = Annotated[int, Range(32, 1 << 30)]
Count = Annotated[int, Range(1, 1 << 20)]
Rate = Annotated[float, Range(0.001, 10**9)]
Cost = Annotated[float, Range(0, 10**7)]
Delay = Annotated[float, Range(0.1, 10**7)]  # never zero, so that a cause always comes before its effect
Share = Annotated[float, Range(0, 1)]
FigureKind = Literal["specified", "measured", "derived", "fitted", "guessed", "override"]
REGISTER_FILE_BYTES = 1 << 20  # of the memory REG: enough for all of UB, widened, twice


@frozen
class Figure:
    """A value with its origin. `fit` gives the physical bounds within which calibration may move it."""

    value: Any
    unit: str = ""
    kind: FigureKind = "override"
    source: str = "set by the user"
    fit: tuple[float, float] | None = None
    complete: bool = False  # a table that keeps none of the entries that it would inherit


@frozen(eq=False, repr=False)
class Chip(Displayable):
    _view, _main_table = "chip", "figures"

    name: str
    architecture: str
    figures: Mapping[str, Figure] = field()
    owners: Mapping[str, str] = field()  # per figure, the model that sets it

    cube_cores: Cores
    vector_cores: Cores
    clock_mhz: Annotated[float, Range(1, 100_000)]
    ub_bytes: Bytes
    l1_bytes: Bytes
    l0a_bytes: Bytes
    l0b_bytes: Bytes
    l0c_bytes: Bytes
    bias_table_bytes: Bytes
    reserved_bytes: Annotated[int, Range(0, 1 << 20)]
    l2_bytes: Annotated[int, Range(0)]
    memory_bytes: Annotated[int, Range(1, 1 << 50)]
    event_ids: Count
    queue_depth: Count

    split_cores: bool
    padded_copy: bool
    register_vector: bool
    integer_math: bool
    direct_casts: bool
    negative_copy_gaps: bool
    gm_to_l0: bool
    vendor_tilings: Literal["A2", "950"]
    cross_core_modes: tuple[int, ...]
    vector_types: tuple[str, ...]
    cast_types: tuple[str, ...]
    cube_k_per_cycle: Mapping[str, Count]

    launch_us: Cost
    launch_core_us: Cost
    launch_framework_us: Cost
    launch_framework_block_us: Cost
    launch_cube_us: Cost
    launch_cube_block_us: Cost
    launch_mixed_us: Cost
    launch_cached_kernels: Annotated[int, Range(0, 1024)]

    scalar_op_cycles: Cost
    scalar_call_cycles: Cost
    scalar_reload_cycles: Cost
    scalar_held_calls: Annotated[int, Range(0)]
    scalar_queue_cycles: Cost
    scalar_start_cycles: Cost
    scalar_start_misses: Cost
    scalar_setup_cycles: Cost
    scalar_ub_cycles: Cost
    scalar_gm_cycles: Cost
    scalar_miss_cycles: Cost
    scalar_shared_miss_cycles: Cost
    flag_cycles: Delay
    flag_latency_cycles: Delay
    cross_core_cycles: Delay

    vector_cycles: Mapping[str, tuple[Cost, Cost]]
    vector_min_cycles: Cost
    vector_start_cycles: Mapping[str, tuple[Cost, Cost]]
    vector_latency_cycles: Cost
    vector_long_latency_cycles: Cost
    vector_tail_cycles: Cost
    vector_short_mask_cycles: Cost
    vector_compaction_cycles: Cost
    vector_row_sum_cycles: Cost
    vector_multiply_add_cycles: Cost
    vector_fused_cycles: Cost
    vector_fused_latency_cycles: Cost
    ub_read_groups: Count
    ub_write_groups: Count
    ub_bank_span_bytes: Bytes
    ub_ports: Rate
    ub_read_write_cycles: Cost

    mmad_cycles: Cost
    mmad_latency_cycles: Cost
    l0a_bytes_per_cycle: Rate
    l0b_bytes_per_cycle: Rate
    bias_bytes_per_cycle: Rate
    scale_bytes_per_cycle: Rate
    l1_conflict_share: Cost
    mte1_cycles: Cost
    fixpipe_buffer_cycles: Cost
    mte1_latency_cycles: Cost
    l0c_ub_bytes_per_cycle: Rate
    l1_ub_bytes_per_cycle: Rate
    ub_l1_bytes_per_cycle: Rate

    line_bytes: Annotated[int, Range(32, 4096)]
    sector_bytes: Bytes
    request_bytes: Bytes
    transfer_min_cycles: Delay
    request_cycles: Cost
    load_ub_bytes_per_cycle: Rate
    load_l1_bytes_per_cycle: Rate
    miss_ub_bytes_per_cycle: Rate
    miss_l1_bytes_per_cycle: Rate
    load_latency_cycles: Cost
    miss_latency_cycles: Cost
    nd2nz_bytes_per_cycle: Rate
    nd2nz_miss_bytes_per_cycle: Rate
    nd2nz_row_cycles: Cost
    nd2nz_request_cycles: Cost
    nd2nz_miss_request_cycles: Cost
    nd2nz_split_cycles: Cost
    nd2nz_shift_cycles: Cost
    nd2nz_unaligned_cycles: Cost
    nd2nz_l2_cost: Annotated[float, Range(1, 100)]
    scale_request_cycles: Cost
    load_unaligned_cycles: Cost
    store_bytes_per_cycle: Rate
    store_latency_cycles: Cost
    store_unaligned_cycles: Cost
    fixpipe_bytes_per_cycle: Rate
    l0c_l1_bytes_per_cycle: Rate
    fixpipe_min_cycles: Cost
    fixpipe_latency_cycles: Cost
    fixpipe_unaligned_cycles: Cost
    peer_bytes_per_cycle: Rate

    dram_gb_per_s: Rate
    l2_gb_per_s: Rate
    l2_usable_share: Share
    l2_eager_write_share: Share
    l2_write_cost: Annotated[float, Range(0.1, 100)]
    l2_conflict_pitch_bytes: Bytes
    l2_conflict_cost: Annotated[float, Range(1, 100)]
    dram_write_cost: Annotated[float, Range(1, 100)]
    dram_turnaround_cost: Cost
    dram_request_bytes: Cost
    dram_burst_share: Share
    dram_overfetch_share: Share
    dram_bypass_overfetch_share: Share
    dram_shared_read_cost: Cost

    def __repr__(self) -> str:
        return f"Chip({self.name!r})"

    # These three came with the cube's move to a core of its own.
    @property
    def has_fixpipe(self) -> bool:
        return self.split_cores

    @property
    def has_bias_table(self) -> bool:
        return self.split_cores

    @property
    def loads_nd_as_nz(self) -> bool:
        """Whether a load from GM to L1 can turn rows into fractals by itself."""
        return self.split_cores

    @property
    def l2_capacity_bytes(self) -> int:
        return int(self.l2_bytes * self.l2_usable_share)

    def capacity(self, memory: Memory) -> int:
        """Bytes in one core's on-chip memory."""
        return {
            "UB": self.ub_bytes,
            "L1": self.l1_bytes,
            "L0A": self.l0a_bytes,
            "L0B": self.l0b_bytes,
            "L0C": self.l0c_bytes,
            "BT": self.bias_table_bytes,
            "MXA": self.l0a_bytes // 16,
            "MXB": self.l0b_bytes // 16,
            "CMP": 32,  # a bit for each lane of a repeat
            "FB": 32 << 10,  # all that its register can address, since the published sizes disagree
            "IDX": self.l0b_bytes // 4,
            "REG": REGISTER_FILE_BYTES,
        }[memory]

    def us(self, cycles: float) -> float:
        return float(cycles) / self.clock_mhz

    def bytes_per_cycle(self, gb_per_s: float) -> float:
        return gb_per_s * 1000 / self.clock_mhz

    def override(self, values: Mapping[str, Any], where: str = "hardware") -> "Chip":
        """A what-if chip, with some figures changed."""
        given = {key: checked_value(key, value, where) for key, value in folded_keys(values, where).items()}
        for table in BY_COST_CLASS:
            check_rate_keys(given.get(table, ()), self.vector_cycles, f"{where}.{table}")
        chip = with_values(
            self, {key: {**getattr(self, key), **v} if isinstance(v, dict) else v for key, v in given.items()}
        )
        marked = {key: Figure(getattr(chip, key), self.figures[key].unit) for key in given}
        return evolve(chip, figures={**chip.figures, **marked})

    def to_dict(self) -> dict[str, Any]:
        figures = {
            key: {"value": f.value, "unit": f.unit, "kind": f.kind, "source": f.source}
            for key, f in self.figures.items()
        }
        return {"schema": SCHEMA, "name": self.name, "architecture": self.architecture, "figures": figures}


FIGURE_KEYS = keys_of(Chip)[4:]
BY_COST_CLASS = "vector_cycles", "vector_start_cycles"


def with_values(chip: Chip, values: Mapping[str, Any]) -> Chip:
    """The chip with other values for some figures, and for those that follow from them. Origins stay."""
    values = {**values, **linked_values(values, values.get("vector_cycles", chip.vector_cycles))}
    figures = {key: evolve(chip.figures[key], value=value) for key, value in values.items()}
    return evolve(chip, figures={**chip.figures, **figures}, **values)


def checked_value(key: str, value: object, where: str) -> Any:
    """A figure's value in its proper type, or an error that names the key."""
    if key not in FIGURE_KEYS:
        raise ScenarioError(f"{where}.{key}: unknown key. {suggest(key, FIGURE_KEYS)}")
    checked = convert(hint_of(Chip, key), value, f"{where}.{key}")
    if key == "cube_k_per_cycle":
        return {convert(DataType, name, f"{where}.{key}").name: depth for name, depth in checked.items()}
    return checked


def check_rate_keys(keys: Iterable[str], known: Collection[str], where: str) -> None:
    """Refuse an entry of a table by cost class that no instruction would ever read."""
    for key in keys:
        if key not in known:
            raise ScenarioError(f"{where}.{key}: unknown key. {suggest(key, known)}")


def family_of(chip: Chip) -> str:
    """Whose instructions it has. A model that names an architecture of its own counts as the one it is most like."""
    if chip.architecture in ("A2", "310P", "950"):
        return chip.architecture
    return "950" if chip.register_vector else "A2" if chip.split_cores else "310P"
