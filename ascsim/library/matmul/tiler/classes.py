"""CANN's host classes, with its methods in snake case. A setter returns 0, or -1 for a value that it does not take."""

from typing import Any

from ascsim.base.arith import align_down, ceildiv
from ascsim.base.dtypes import DataType
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.tiler.request import (
    ROW_BYTES,
    ROWS,
    UNSET,
    Axes,
    DequantType,
    Layout,
    MatmulConfigParams,
    Matrix,
    MatrixMadType,
    MatrixTraverse,
    Platform,
    Request,
)
from ascsim.library.matmul.tiler.search import find_tiling
from ascsim.recorder.positions import TPosition

_OK, _REFUSED, _NOT_SET = 0, -1, -1


def sizes_or_unset(*sizes: int, unset: Axes[int | None] = UNSET) -> Axes[int | None]:
    return Axes(*(old if size == _NOT_SET else size for size, old in zip(sizes, unset, strict=True)))


class MatmulApiTiling:
    """For one core. `Platform.of(chip)` gives its argument."""

    def __init__(self, platform: Platform) -> None:
        self._request, self._tiling = Request(platform), TCubeTiling()

    def _set(self, **changes: Any) -> int:
        self._request = self._request._replace(**changes)
        return _OK

    def set_a_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        return self._set(a=Matrix(pos, type, data_type, is_trans))

    def set_b_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        return self._set(b=Matrix(pos, type, data_type, is_trans))

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        return self._set(c=Matrix(pos, type, data_type))

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        return self._set(bias=Matrix(pos, type, data_type))

    def enable_bias(self, is_bias_in: bool = False) -> int:
        return self._set(has_bias=is_bias_in)

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        return self._set(dequant=dequant_type)

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        return self._set(mad=mad_type)

    def set_sparse(self, is_sparse_in: bool = False) -> int:
        return self._set(is_sparse=is_sparse_in)

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        return self._set(config=self._request.config._replace(traverse=traverse))

    def set_matmul_config_params(self, config_params: MatmulConfigParams) -> None:
        self._set(config=config_params)

    def set_shape(self, m: int, n: int, k: int) -> int:
        if self._request.stored == UNSET:
            self.set_org_shape(m, n, k)
        return self._set(given=sizes_or_unset(m, n, k))

    def set_org_shape(self, org_m_in: int, org_n_in: int, org_k_in: int, org_kb_in: int | None = None) -> int:
        return self._set(stored=sizes_or_unset(org_m_in, org_n_in, org_k_in), stored_k_b=org_kb_in)

    def set_fix_split(self, base_m_in: int = _NOT_SET, base_n_in: int = _NOT_SET, base_k_in: int = _NOT_SET) -> int:
        """The search checks that the K fits, and then chooses its own."""
        sizes = base_m_in, base_n_in, base_k_in
        units = ROWS, ROWS, self._request.k_unit
        if any(size != _NOT_SET and (size <= 0 or size % unit) for size, unit in zip(sizes, units, strict=True)):
            return _REFUSED
        return self._set(fixed_base=sizes_or_unset(*sizes, unset=self._request.fixed_base))

    def set_buffer_space(
        self, l1_size: int = _NOT_SET, l0_c_size: int = _NOT_SET, ub_size: int = _NOT_SET, bt_size: int = _NOT_SET
    ) -> int:
        """Each may only shrink."""
        platform = self._request.platform
        sizes = {"l1": l1_size, "l0c": l0_c_size, "ub": ub_size, "bias_table": bt_size}
        if any(not _NOT_SET <= size <= getattr(platform, memory) for memory, size in sizes.items()):
            return _REFUSED
        changes: dict[str, Any] = {memory: align_down(size, ROW_BYTES) for memory, size in sizes.items() if size >= 0}
        return self._set(platform=platform._replace(**changes))

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set(a_layout=Layout(b, s, n, g, d))

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set(b_layout=Layout(b, s, n, g, d))

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set(c_layout=Layout(b, s, n, g, d))

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, n, 1, 1, k)
        self.set_c_layout(max(batch_a, batch_b), m, 1, 1, n)
        return self._set(is_plain_batch=True)

    def set_batch_num(self, batch: int) -> int:
        return self._set(batches=batch)

    def set_split_range(self, *_: int, **__: int) -> int:
        """CANN's search does not read it."""
        return _OK

    def set_double_buffer(self, *_: bool, **__: bool) -> int:
        """CANN's search does not read it."""
        return _OK

    def get_tiling(self) -> TCubeTiling:
        """It raises NoTilingError where CANN's returns -1. The base block is fixed from then on, as there."""
        tiling = self._tiling = find_tiling(self._request)
        self._set(fixed_base=Axes(tiling.base_m, tiling.base_n, tiling.base_k))
        return tiling

    def get_base_m(self) -> int:
        return self._request.fixed_base.m or _NOT_SET

    def get_base_n(self) -> int:
        return self._request.fixed_base.n or _NOT_SET

    def get_base_k(self) -> int:
        return self._request.fixed_base.k or _NOT_SET

    def _grid(self, m: int, n: int) -> tuple[int, int, int]:
        tiling = self._tiling
        if not tiling.used_core_num:
            return 0, 0, 0
        return tiling.used_core_num, ceildiv(m, tiling.single_core_m), ceildiv(n, tiling.single_core_n)


class MultiCoreMatmulTiling(MatmulApiTiling):
    def set_dim(self, dim: int) -> int:
        return self._set(cores=dim)

    def enable_multi_core_split_k(self, flag: bool) -> None:
        self._set(splits_k=flag)

    def set_single_shape(
        self, single_m_in: int = _NOT_SET, single_n_in: int = _NOT_SET, single_k_in: int = _NOT_SET
    ) -> int:
        sizes = (size if size > 0 else _NOT_SET for size in (single_m_in, single_n_in, single_k_in))
        return self._set(fixed_share=sizes_or_unset(*sizes, unset=self._request.fixed_share))

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        """CANN's search reads only the N, and only for a B in TSCM."""
        return self._set(share_n_multiple=align_n) if align_n > 0 else _OK

    def set_single_range(self, *_: int, **__: int) -> int:
        """CANN's search does not read it."""
        return _OK

    def get_single_shape(self) -> tuple[int, int, int]:
        return self._tiling.single_core_m, self._tiling.single_core_n, self._tiling.single_core_k

    def get_core_num(self) -> tuple[int, int, int]:
        """In all, along M, and along N."""
        return self._grid(self._request.shape.m, self._request.shape.n)


class BatchMatmulTiling(MatmulApiTiling):
    def get_core_num(self) -> tuple[int, int, int, int, int]:
        """In all, along M, along N, and along the batches of A and of B."""
        return *self._grid(self._tiling.m, self._tiling.n), 1, 1
