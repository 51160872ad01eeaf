"""The ways out of L0C: to GM as rows, and back to L1 as fractals."""

from ascsim import lang as asc
from ascsim.workloads import cube_staging
from ascsim.workloads.flags import hand_over

from .config import BASE, Config, padded

E = asc.HardEvent


class Fixpipe:
    def __init__(self, config: Config) -> None:
        self.rounding = asc.QuantModes.F322F16 if config.dtype is asc.half else asc.QuantModes.F322BF16
        self.nz_unit = 16 if config.nz_stride_in_elements else 1

    def to_gm(self, dst: asc.GlobalTensor, sums: asc.LocalTensor, height: int, m: int, n: int, pitch: int) -> None:
        """The first m rows of sums that are `height` high."""
        hand_over(E.M_FIX)
        asc.fixpipe(dst, sums, asc.FixpipeParamsV220(n, m, padded(height), pitch, self.rounding))

    def to_l1(self, dst: asc.LocalTensor, sums: asc.LocalTensor, size: int) -> None:
        hand_over(E.M_FIX)
        params = asc.FixpipeParamsV220(size, size, size, size * self.nz_unit, self.rounding)
        asc.fixpipe(dst, sums, params, config=asc.CFG_NZ)

    def finish(self, event: asc.HardEvent) -> None:
        """Hold the event's second pipe until the sums have left."""
        hand_over(event)


class ThroughUb:
    """For a core with no Fixpipe. As in vllm-ascend's kernel for the 310P, nothing overlaps with these moves."""

    def __init__(self, config: Config) -> None:
        self.staged = asc.LocalTensor(config.dtype, asc.TPosition.VECOUT, 0, BASE**2, name="sums in UB")

    def to_gm(self, dst: asc.GlobalTensor, sums: asc.LocalTensor, height: int, m: int, n: int, pitch: int) -> None:
        self._take(sums, height, n)
        for column in range(0, n, 16):
            asc.data_copy(
                dst[column], self.staged[column * padded(height)], asc.DataCopyParams(m, 1, 0, pitch // 16 - 1)
            )
        hand_over(E.MTE3_S)

    def to_l1(self, dst: asc.LocalTensor, sums: asc.LocalTensor, size: int) -> None:
        self._take(sums, size, size)
        asc.data_copy(dst, self.staged, size * size)
        hand_over(E.MTE3_S)

    def finish(self, event: asc.HardEvent) -> None:
        """They have left already."""

    def _take(self, sums: asc.LocalTensor, rows: int, columns: int) -> None:
        hand_over(E.M_V)
        cube_staging.take_sums(self.staged, sums, rows=rows, columns=columns)
        hand_over(E.V_MTE3)


def exit_of(config: Config) -> Fixpipe | ThroughUb:
    return Fixpipe(config) if config.split_cores else ThroughUb(config)
