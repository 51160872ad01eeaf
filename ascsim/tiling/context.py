"""The TilingContext: shapes, types, attributes and the platform in; block count and tiling data out."""

from typing import Any

from attrs import define, field, frozen
from numpy.typing import NDArray

from ascsim.base.dtypes import DataType
from ascsim.base.errors import ContextError
from ascsim.hardware.chip import Chip


@frozen(eq=False)
class Tensor:
    """`shape` is the storage shape, which sizes the data. `data` is None unless values were given."""

    dtype: DataType
    shape: tuple[int, ...]
    origin_shape: tuple[int, ...] = field()
    format: str = "ND"
    origin_format: str = "ND"
    data: NDArray[Any] | None = None

    @origin_shape.default
    def _same_shape(self) -> tuple[int, ...]:
        return self.shape


@frozen
class Platform:
    """The chip as CANN reports it to the host, which on A2 and A3 is with 256 bytes less UB and L1."""

    name: str
    cube_cores: int
    vector_cores: int
    ub_bytes: int
    l1_bytes: int = 0
    l0a_bytes: int = 0
    l0b_bytes: int = 0
    l0c_bytes: int = 0
    l2_bytes: int = 0
    chip: Chip | None = field(default=None, kw_only=True, eq=False, repr=False)

    @classmethod
    def of(cls, chip: Chip) -> "Platform":
        ub, l1 = chip.ub_bytes - chip.reserved_bytes, chip.l1_bytes - chip.reserved_bytes
        l0 = chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes
        return cls(chip.name, chip.cube_cores, chip.vector_cores, ub, l1, *l0, chip.l2_bytes, chip=chip)


@define(eq=False)
class TilingContext:
    """Getters give None for a tensor that is absent or out of range, as the original gives a null pointer."""

    platform: Platform
    inputs: tuple[tuple[Tensor, ...], ...]  # per declared input, its instances
    outputs: tuple[Tensor, ...] = ()
    attrs: tuple[tuple[str, Any], ...] = ()
    op_name: str = "op"
    op_type: str = "Op"
    compile_info: Any = None
    workspace_sizes: list[int] = field(factory=list)
    block_dim: int = 0
    tiling_key: int = 0
    tiling_data: Any = None

    def get_input_tensor(self, index: int) -> Tensor | None:
        """By flat index, in which an absent optional input takes no place."""
        flat = [tensor for instances in self.inputs for tensor in instances]
        return flat[index] if 0 <= index < len(flat) else None

    def get_dynamic_input_tensor(self, ir: int, k: int) -> Tensor | None:
        """Instance `k` of declared input `ir`."""
        instances = self.inputs[ir] if 0 <= ir < len(self.inputs) else ()
        return instances[k] if 0 <= k < len(instances) else None

    def get_optional_input_tensor(self, ir: int) -> Tensor | None:
        return self.get_dynamic_input_tensor(ir, 0)

    get_required_input_tensor = get_optional_input_tensor

    def get_output_tensor(self, index: int) -> Tensor | None:
        return self.outputs[index] if 0 <= index < len(self.outputs) else None

    def get_attr(self, key: int | str, default: Any = None) -> Any:
        """By position, as in the original, or by name."""
        if isinstance(key, str):
            return dict(self.attrs).get(key, default)
        return self.attrs[key][1] if 0 <= key < len(self.attrs) else default

    def set_block_dim(self, block_dim: int) -> None:
        if block_dim < 1:
            raise ContextError(f"set_block_dim: a launch needs at least one block, not {block_dim}")
        self.block_dim = block_dim

    def set_tiling_key(self, key: int) -> None:
        self.tiling_key = key
