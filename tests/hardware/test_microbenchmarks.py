"""Single instructions, against what was measured on real chips."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import E, P, floats, sync, ub


def cycles_each(body, *args, chip="910B1", **options):
    def kernel(trips, *tensors):
        for _ in range(trips):
            body(*tensors)

    few, many = (
        ascsim.launch(kernel, n, *args, chip=chip, checks="cheap", auto_sync=False, **options) for n in (50, 100)
    )
    return (many.timeline.kernel_cycles - few.timeline.kernel_cycles) / 50


@pytest.mark.parametrize(
    ("src1", "dst", "src0_strides", "measured"),
    [
        (65792, 131072, (1, 8), 86), (16384, 65536, (1, 8), 150), (65536, 82176, (1, 8), 150),
        (65792, 16384, (1, 8), 86), (65792, 16416, (1, 8), 135), (65792, 65792, (1, 8), 86),
        (65792, 65792, (0, 1), 129), (65792, 65792, (0, 8), 86),
    ],
)  # fmt: skip
def test_ub_bank_conflicts(src1, dst, src0_strides, measured):  # asc-devkit, bank_conflict_ub
    def add():
        strides = asc.BinaryRepeatParams(1, src0_strides[0], 1, 8, src0_strides[1], 8)
        asc.add(ub(dst, 4096), ub(0, 4096), ub(src1, 4096), 64, 64, strides)
        asc.pipe_barrier(asc.PipeID.PIPE_V)

    assert cycles_each(add) == pytest.approx(measured, rel=0.1)


def test_a_load_that_is_waited_for():  # Ascend/mskpp, GM to UB on a 910B3
    def load(x):
        asc.data_copy(ub(0, 2048), asc.GlobalTensor(x), 2048)
        sync(E.MTE2_S)

    assert cycles_each(load, floats(2048), chip="910B3") == pytest.approx(239.2, rel=0.15)


def test_a_stream_of_small_multiplies():  # Ascend/mskpp, 32 x 16 x 64 in fp16
    def multiply():
        tiles = (asc.LocalTensor(t, p, 0, 2048) for t, p in ((asc.float32, P.CO1), (asc.half, P.A2), (asc.half, P.B2)))
        asc.mmad(*tiles, asc.MmadParams(32, 64, 16))

    assert cycles_each(multiply) == pytest.approx(9.8, rel=0.1)


@pytest.mark.parametrize(("blocks", "measured"), [(1, 1.221), (32, 1.557), (64, 2.173)])
def test_an_empty_kernel_on_the_950(blocks, measured):  # asc-devkit, grid_dim_config
    assert ascsim.launch(lambda: None, chip="950PR", block_dim=blocks).duration_us == pytest.approx(measured, rel=0.35)
