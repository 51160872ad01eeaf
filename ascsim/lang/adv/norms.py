"""The normalisations, along the rows of a matrix. `shape` is (rows, columns), and each row starts on a block."""

from collections.abc import Sequence

from ascsim.base.errors import KernelError
from ascsim.lang.adv.operands import matrix_of, ref_of, room_in
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.library.norms import rms, separate
from ascsim.library.norms.in_registers import Affine
from ascsim.library.norms.tiling import RmsNormTiling, Rows, rms_tiling, separate_split
from ascsim.library.steps import REGISTERS
from ascsim.recorder.core import whole


def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: float,
    tiling: RmsNormTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    basic_block: bool = False,
    *,
    shape: Sequence[int] | None = None,
) -> None:
    """Each row over its root mean square, times gamma. Given a `shape` and no tiling, it makes one for its scratch."""
    room = room_in(temp_buffer)
    if shape is not None:
        _, rows, columns, pitch = matrix_of(src, shape)
        nbytes = REGISTERS.nbytes if here().architecture.has_register_routines else room.nbytes
        tiling = rms_tiling(Rows(1, rows, pitch, columns, src.dtype.sizeof()), nbytes, basic_block) or RmsNormTiling()
    elif tiling is None:
        raise KernelError("rmsnorm takes a tiling or a shape")
    rms.rms_norm(here(), dst.ref, src.ref, gamma.ref, epsilon, whole(tiling), basic_block, room)


def layer_norm(
    dst: LocalTensor,
    mean: LocalTensor,
    rstd: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor | None,
    beta: LocalTensor | None,
    epsilon: float,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
) -> None:
    """Normalise each row. It also gives each row's mean, and the reciprocal of its deviation, in fp32."""
    room, matrix, affine = room_in(temp_buffer), matrix_of(src, shape), Affine(ref_of(gamma), ref_of(beta))
    split = separate_split(matrix.rows, max(matrix.pitch, 1), room.nbytes)
    separate.layer_norm(
        here(), dst.ref, separate.Statistics(mean.ref, None, rstd.ref), matrix, affine, epsilon, split, room
    )


def normalize(
    dst: LocalTensor,
    rstd: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor | None,
    beta: LocalTensor | None,
    epsilon: float,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
) -> None:
    """The second half of `layer_norm`, for which `mean` and `variance` are inputs."""
    room, given = room_in(temp_buffer), separate.Statistics(mean.ref, variance.ref, rstd.ref)
    separate.normalize(
        here(), dst.ref, given, matrix_of(src, shape), Affine(ref_of(gamma), ref_of(beta)), epsilon, room
    )
