"""Each call of our C++ headers, against its twin in ascsim.lang. The C++ is in calls/, under the same names.

The fields of a call differ from each other, so that a swap shows.
"""

import re
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.ascendc.calls import HANDLERS
from ascsim.ascendc.running.decoding import Decoder
from ascsim.ascendc.wire import Message
from ascsim.base.errors import BuildError
from ascsim.lang import CMPMODE, HardEvent, PipeID, QuantModes, ReduceOrder, RoundMode, SelMode, TPosition
from ascsim.recorder.core import Core
from tests.support.cpp import assert_same_program, bare, run_case

SOURCES = {path: path.read_text() for path in (Path(__file__).parent / "calls").glob("*.cpp")}
CASES = {name: path for path, text in SOURCES.items() for name in re.findall(r"\w+", text.rpartition("CASES(")[2])}
A2, A5, LITE = "910B1", "950PR", "310P3"
TWINS = []
ONE, TWO, BITS = asc.UnaryRepeatParams(2, 3, 17, 25), asc.BinaryRepeatParams(2, 3, 4, 17, 25, 33), [0xF0F3, 0]
PADS, SCALE = [1, 2, 3, 4], 0x3F000000


def twin(*chips, timed=True):
    """`timed` is whether it also runs without values."""

    def enter(function):
        TWINS.extend(pytest.param(function, chip, timed, id=f"{function.__name__}-{chip}") for chip in chips)
        return function

    return enter


def kernel_type(name):
    if name == "flags":
        return asc.KernelType.MIX_AIV_1_0
    return asc.KernelType.AIC_ONLY if CASES[name].stem == "cube" else asc.KernelType.AIV_ONLY


def run(name, x=None, z=None, chip=A2, **options):
    options = {"kernel_type": kernel_type(name), "checks": "cheap", **options}
    return run_case(CASES[name], name, x, z, chip=chip, **options)


def slot(dtype, number, position=TPosition.VECCALC):
    return asc.LocalTensor(dtype, position, 8192 * number, 8192 * 8 // dtype.bits)


def gm(address, dtype=asc.float32):
    return asc.GlobalTensor(asc.GlobalAddress(address.buffer, dtype))


def ub():
    names = ["d", "a", "b", "hd", "ha", "hb", "sd", "sa", "sb", "id", "ia", "ib", "bytes", "words", "chars"]
    triples = [dtype for dtype in (asc.float32, asc.half, asc.int16, asc.int32) for _ in range(3)]
    dtypes = [*triples, asc.uint8, asc.uint32, asc.int8]
    return SimpleNamespace(**{name: slot(dtypes[number], number) for number, name in enumerate(names)})


def forms(call, strides, *operands):
    call(*operands, 200)
    call(*operands, 37, 5, strides)
    call(*operands, BITS, 6, strides)


def all_forms(call, strides, *operands):
    forms(call, strides, *operands)
    call(*operands, 0, 7, strides, False)


def with_scalar(call, *operands):
    all_forms(call, ONE, *operands)
    call(*operands, 0, 7, ONE, False)
    call(*operands, 100)
    asc.set_mask_count()
    asc.set_vector_mask(90, operands[0].dtype, asc.MaskMode.COUNTER)
    call(*operands, 1, is_set_mask=False)
    asc.set_mask_norm()
    asc.reset_mask()


@twin(A2, A5, LITE)
def lanewise(x, z):
    t = ub()
    for call in (asc.exp, asc.ln, asc.sqrt, asc.rsqrt, asc.reciprocal, asc.abs, asc.relu):
        all_forms(call, ONE, t.d, t.a)
    all_forms(asc.bitwise_not, ONE, t.sd, t.sa)
    for call in (asc.add, asc.sub, asc.mul, asc.div, asc.max, asc.min, asc.fused_mul_add, asc.add_relu, asc.sub_relu):
        all_forms(call, TWO, t.d, t.a, t.b)
    for _ in ("FusedMulAddRelu", "MulAddRelu"):
        all_forms(asc.fused_mul_add_relu, TWO, t.d, t.a, t.b)
    for call in (asc.bitwise_and, asc.bitwise_or):
        all_forms(call, TWO, t.sd, t.sa, t.sb)
    with_scalar(asc.adds, t.d, t.a, 1.5)
    with_scalar(asc.muls, t.hd, t.ha, -2.5)
    with_scalar(asc.maxs, t.sd, t.sa, -3)
    with_scalar(asc.mins, t.id, t.ia, -70000)
    with_scalar(asc.leaky_relu, t.d, t.a, 0.25)
    asc.abs(t.hd, t.ha, [5, 6], 2, asc.UnaryRepeatParams())
    asc.add(t.hd, t.ha, t.hb, [5, 6], 2, asc.BinaryRepeatParams())
    asc.abs(t.d, t.a, 37, 5, ONE)
    asc.duplicate(t.hd, 3, 200)
    asc.duplicate(t.d, 4.5, 37, 5, 2, 17)
    asc.duplicate(t.id, -6, BITS, 6, 3, 25)
    asc.duplicate(t.d, 7, 0, 7, 2, 17, False)


@twin(A2)
def conversions(x, z):
    t = ub()
    asc.set_deq_scale(0.5)
    all_forms(asc.mul_add_dst, TWO, t.d, t.ha, t.hb)
    all_forms(asc.add_relu_cast, TWO, t.hd, t.a, t.b)
    all_forms(asc.sub_relu_cast, TWO, t.hd, t.a, t.b)
    all_forms(asc.mul_cast, TWO, t.chars, t.ha, t.hb)
    all_forms(asc.add_deq_relu, TWO, t.hd, t.ia, t.ib)
    asc.add_deq_relu(t.hd, t.ia, t.ib, 0, 2, TWO, False)
    forms(asc.axpy, ONE, t.d, t.ha, 1.5)
    forms(asc.cast, ONE, t.id, t.a, RoundMode.CAST_FLOOR)
    asc.cast(t.hd, t.a, RoundMode.CAST_ODD, 0, 7, ONE, False)
    asc.set_deq_scale(0.25, -3, True)
    asc.cast_deq(t.chars, t.sa, 256, is_vec_deq=False)
    asc.cast_deq(t.chars, t.sa, 37, 5, ONE, is_vec_deq=False, half_block=False)
    lanes = asc.VdeqInfo([i + 0.5 for i in range(16)], [-i for i in range(16)], [True] * 16)
    asc.set_deq_scale(slot(asc.uint64, 15), lanes)
    asc.cast_deq(t.chars, t.sa, 256)
    asc.cast_deq(t.chars, t.sa, 0, 5, ONE, False, half_block=False)


@twin(A2)
def shifts_and_copies(x, z):
    t, strides = ub(), asc.CopyRepeatParams(2, 3, 17, 25)
    with_scalar(asc.shift_left, t.id, t.ia, 3)
    with_scalar(asc.shift_right, t.sd, t.sa, 4)
    asc.shift_right(t.id, t.ia, 5, 37, 5, ONE, round_en=True)
    asc.shift_right(t.id, t.ia, 6, 0, 5, ONE, False, round_en=True)
    asc.copy(t.d, t.a, 37, 5, strides)
    asc.copy(t.d, t.a, BITS, 6, strides)
    asc.copy(t.d, t.a, 0, 7, strides, False)


@twin(A2, A5)
def comparisons(x, z):
    t = ub()
    asc.compare(t.bytes, t.a, t.b, CMPMODE.LT, 256)
    asc.compare(t.bytes, t.a, t.b, CMPMODE.GT, 64, 5, TWO)
    asc.compare(t.bytes, t.a, t.b, CMPMODE.EQ, BITS, 6, TWO, False)
    asc.compare_scalar(t.bytes, t.a, 1.5, CMPMODE.LE, 256)
    asc.compare_scalar(t.bytes, t.a, 2.5, CMPMODE.GE, 64, 5, ONE)
    asc.compare_scalar(t.bytes, t.ha, 3.5, CMPMODE.NE, 256)
    asc.compare_scalar(t.bytes, t.a, 4.5, CMPMODE.LT, BITS, 6, ONE, False)
    forms(asc.select, TWO, t.d, t.bytes, t.a, t.b, SelMode.VSEL_TENSOR_TENSOR_MODE)
    forms(asc.select, TWO, t.d, t.bytes, t.a, 5.5, SelMode.VSEL_TENSOR_SCALAR_MODE)
    asc.select(t.d, t.bytes, t.a, t.b, SelMode.VSEL_CMPMASK_SPR, 64)
    asc.select(t.d, t.bytes, t.a, t.b, SelMode.VSEL_CMPMASK_SPR, 0, 2, TWO, False)


@twin(A2, timed=False)
def compare_register(x, z):
    t = ub()
    asc.compare(t.a, t.b, CMPMODE.GE, 64, TWO)
    asc.compare(t.a, t.b, CMPMODE.LE, BITS, TWO, False)
    asc.select(t.d, t.a, t.b, 2, TWO, SelMode.VSEL_CMPMASK_SPR)
    asc.get_cmp_mask(t.bytes)
    asc.set_cmp_mask(t.b)
    asc.select(t.d, t.bytes, t.a, 3, TWO)
    asc.duplicate(t.words, 0, 8)
    t.words.set_value(0, t.bytes.get_phy_addr())
    asc.set_cmp_mask(t.words)
    asc.select(t.d, t.a, t.b, 4, TWO, SelMode.VSEL_TENSOR_TENSOR_MODE)


@twin(A2, A5, LITE)
def reductions(x, z):
    t = ub()
    for call in (asc.whole_reduce_sum, asc.whole_reduce_max, asc.whole_reduce_min):
        call(t.d, t.a, 37, 5, 2, 3, 25)
        call(t.d, t.a, BITS, 6, 2, 3, 25, is_set_mask=False)
        call(t.d, t.a, BITS, 7, 2, 3, 25)
    asc.whole_reduce_max(t.d, t.a, 37, 5, 2, 3, 25, ReduceOrder.ORDER_INDEX_VALUE)
    for call in (asc.block_reduce_sum, asc.block_reduce_max, asc.block_reduce_min, asc.pair_reduce_sum):
        call(t.d, t.a, 5, 38, 2, 3, 25)
        call(t.d, t.a, 6, BITS, 2, 3, 25, False)
        call(t.d, t.a, 7, BITS, 2, 3, 25)
    asc.repeat_reduce_sum(t.d, t.a, 5, 37, 0, 3, 2, 25)
    for call in (asc.reduce_max, asc.reduce_min):
        call(t.d, t.a, t.b, 200)
        call(t.d, t.a, t.b, 200, cal_index=True)
        call(t.d, t.a, t.b, 37, 5, 9)
        call(t.d, t.a, t.b, BITS, 6, 9, True)
    forms(asc.reduce_sum, 9, t.d, t.a, t.b)


@twin(A2)
def readings(x, z):
    t, out = ub(), gm(z)
    asc.data_copy(t.a, gm(x), 256)
    asc.reduce_sum(t.d, t.a, t.b, 200)
    out.set_value(0, asc.get_acc_val())
    out.set_value(1, asc.get_acc_val())
    asc.whole_reduce_max(t.d, t.a, 37, 1, 1, 1, 8)
    value, lane = asc.get_reduce_max_min_count()
    out.set_value(2, value)
    gm(z, asc.uint32).set_value(3, lane)
    out.set_value(4, asc.get_reduce_max_min_count()[0])


def transpose_blocks(t, repeats):
    dsts, srcs = [t.hd[16 * i :] for i in range(16)], [t.ha[32 * i :] for i in range(16)]
    asc.trans_data_to_5hd(dsts, srcs, asc.TransDataTo5HDParams(False, False, repeats, 16, 1))


@twin(A2)
def shuffles(x, z):
    t, out = ub(), gm(z, asc.uint64)
    asc.duplicate(t.words, 64, 2048)
    asc.brcb(t.d, t.a, 3, asc.BrcbRepeatParams(2, 17))
    forms(asc.gather, 9, t.d, t.a, t.words, 32)
    out.set_value(0, asc.gather_mask(t.d, t.a, 2, False, 0, asc.GatherMaskParams(1, 3, 9, 0)))
    out.set_value(1, asc.gather_mask(t.d, t.a, t.words, True, 40, asc.GatherMaskParams(2, 3, 17, 1)))
    asc.transpose(t.hd, t.ha)
    asc.transpose(t.hd, t.ha, t.bytes, asc.TransposeParamsExt(2, 16, 4, 8, asc.TransposeType.TRANSPOSE_NCHW2NHWC))
    transpose_blocks(t, 2)
    transpose_blocks(t, 3)
    asc.create_vec_index(t.id, -5, 200)
    asc.create_vec_index(t.d, 1.5, 37, 5, 2, 17)


@twin(A2, timed=False)
def listed_addresses(x, z):
    t, lists = ub(), slot(asc.uint64, 15)
    for i in range(16):
        lists.set_value(i, t.hd.get_phy_addr(16 * i))
        lists.set_value(16 + i, t.ha.get_phy_addr(32 * i))
    asc.trans_data_to_5hd(lists, lists[16:], asc.TransDataTo5HDParams(False, False, 2, 16, 1))


@twin(A2)
def block_gather(x, z):
    t = ub()
    asc.duplicate(t.words, 64, 2048)
    asc.gatherb(slot(asc.uint32, 15), slot(asc.uint32, 16), t.words, 3, asc.GatherRepeatParams(2, 17))


@twin(A5, LITE)
def scatters(x, z):
    t = ub()
    asc.create_vec_index(t.id, 0, 1024)
    asc.muls(t.id, t.id, 4, 1024)
    offsets = t.id.reinterpret_cast(asc.uint32)
    asc.scatter(t.d, t.a, offsets, 32, 200)
    asc.scatter(t.d, t.a, offsets, 32, 37, 5, 9)


@twin(A2, LITE)
def whole_sorts(x, z):
    t = ub()
    asc.data_copy(t.a, gm(x), 256)
    scores = t.a[0:]
    asc.concat(scores, t.a, slot(asc.float32, 15), 4)
    asc.sort(t.d, scores, t.words, t.b, 4)
    asc.sort(t.d, scores, t.words, t.b, 4, True)
    asc.extract(t.a, t.words, t.d, 4)
    size = 2 if scores.get_phy_addr() == t.a.get_phy_addr() else 8
    asc.mrg_sort(t.b, asc.MrgSortSrcList(t.d, t.d[16 * size :], t.d[32 * size :]), [8, 12, 16, 0], [], 7, 1)


@twin(A2)
def record_sorts(x, z):
    t, lengths, taken = ub(), [8, 12, 16, 20], []
    asc.data_copy(t.a, gm(x), 256)
    asc.sort32(t.d, t.a, t.words, 4)
    lists = asc.MrgSortSrcList(t.d, t.d[64:], t.d[128:], t.d[192:])
    asc.mrg_sort(t.b, lists, asc.MrgSort4Info(lengths, True, 15, 1))
    counts = asc.get_mrg_sort_result()
    asc.mrg_sort(t.b, lists, lengths, taken, 7, 1, True)
    for place, count in enumerate([*counts, *taken]):
        gm(z, asc.uint32).set_value(place, count)


@twin(LITE)
def proposal_sorts(x, z):
    t = ub()
    asc.proposal_concat(t.d, t.a, 3, 4)
    asc.rp_sort16(t.b, t.d, 3)
    asc.mrg_sort4(t.d, asc.MrgSortSrcList(t.b, t.b[128:]), asc.MrgSort4Info([8, 12, 0, 0], False, 3, 1))
    asc.proposal_extract(t.a, t.d, 2, 1)


@twin(A2, A5)
def routines(x, z):
    pipe, whole = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(whole, 3 * 8192)
    d = whole.get(asc.float32)
    a, scratch, wide = d[2048:], d[4096:].reinterpret_cast(asc.uint8), (16, 24)
    for shape, room in (((16, 1), scratch), ((1, 24), None), ((1, 24), scratch), ((16, 1), None)):
        asc.adv.broadcast(d, a, wide, shape, room)
    for call in (asc.adv.reduce_sum, asc.adv.reduce_max, asc.adv.reduce_min):
        call(d, a, wide, True, scratch, pattern=asc.adv.ReducePattern.AR)
        call(d, a, wide, True, pattern=asc.adv.ReducePattern.RA)
        call(d, a, wide, True, scratch, pattern=asc.adv.ReducePattern.RA, is_reuse_source=True)


@twin(A5)
def forms_of_the_950(x, z):
    t, mode = ub(), SelMode.VSEL_TENSOR_SCALAR_MODE
    for call in (asc.adds, asc.muls, asc.maxs, asc.mins):
        forms(call, ONE, t.d, 1.5, t.a)
        forms(call, ONE, t.d, t.a, t.b[8:])
        call(t.d, t.a, t.b[16:], 100)
        call(t.d, t.a, 2.5, 100)
    for _ in ("Compares", "CompareScalar"):
        asc.compare_scalar(t.bytes, 1.5, t.a, CMPMODE.LT, 256)
        asc.compare_scalar(t.bytes, t.a, t.b[8:], CMPMODE.GE, 37, 5, ONE)
        asc.compare_scalar(t.bytes, t.b[16:], t.a, CMPMODE.GT, 256, scalar_tensor_index=0)
    forms(asc.select, TWO, t.d, t.bytes, 3.5, t.a, mode)
    asc.select(t.d, t.bytes, t.b[8:], t.a, mode, 100, scalar_tensor_index=0)
    asc.select(t.d, t.bytes, t.a, t.b[8:], mode, 37, 5, TWO, scalar_tensor_index=1)
    asc.duplicate(t.d, t.b[8:], 100)
    asc.copy(t.d, t.a, 100)
    asc.whole_reduce_sum(t.id, t.sa, 37, 5, 2, 3, 25)
    for call in (asc.exp, asc.ln, asc.reciprocal, asc.sqrt, asc.rsqrt):
        call(t.d, t.a, 200)
        call(t.d, t.a, 37, 5, ONE)
    asc.div(t.d, t.a, t.b, 200)
    asc.div(t.d, t.a, t.b, 37, 5, TWO)


@twin(A2)
def vector_intrinsics(x, z):
    t, one, two = ub(), (0, 5, ONE, False), (0, 5, TWO, False)
    asc.set_mask_count()
    asc.set_vector_mask(0, 300)
    asc.abs(t.d, t.a, 0, 1, asc.UnaryRepeatParams(), False)
    asc.set_mask_norm()
    asc.set_vector_mask(0, 0xF0F3)
    for call in (asc.abs, asc.exp, asc.ln, asc.reciprocal, asc.relu, asc.rsqrt, asc.sqrt):
        call(t.d, t.a, *one)
    for call in (asc.adds, asc.axpy, asc.leaky_relu, asc.maxs, asc.mins, asc.muls):
        call(t.d, t.a, 1.5, *one)
    for call in (asc.add, asc.div, asc.fused_mul_add, asc.max, asc.min, asc.mul_add_dst, asc.mul, asc.sub):
        call(t.d, t.a, t.b, *two)
    asc.bitwise_not(t.sd, t.sa, *one)
    asc.bitwise_and(t.sd, t.sa, t.sb, *two)
    asc.bitwise_or(t.sd, t.sa, t.sb, *two)
    for mode in sorted(CMPMODE, key=lambda mode: mode.name):
        asc.compare(t.bytes, t.a, t.b, mode, *two)
        asc.compare_scalar(t.bytes, t.a, 1.5, mode, *one)
        asc.compare(t.a, t.b, mode, 0, TWO, False)
    asc.select(t.d, t.a, t.b, 5, TWO, SelMode.VSEL_CMPMASK_SPR)
    asc.set_cmp_mask(t.bytes)
    asc.select(t.d, t.bytes, t.a, 5, TWO)
    for name in ("NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"):
        asc.cast(t.hd, t.a, RoundMode[f"CAST_{name}"], *one)
    asc.set_deq_scale(0.5)
    asc.cast(t.hd, t.ia, RoundMode.CAST_NONE, *one)
    asc.whole_reduce_max(t.d, t.a, 0, 5, 2, 3, 25, ReduceOrder.ORDER_ONLY_INDEX, False)
    for call in (asc.whole_reduce_min, asc.whole_reduce_sum):
        call(t.d, t.a, 0, 5, 2, 3, 25, is_set_mask=False)
    for call in (asc.block_reduce_sum, asc.block_reduce_max, asc.block_reduce_min, asc.pair_reduce_sum):
        call(t.d, t.a, 5, 0, 2, 3, 25, False)
    asc.duplicate(t.d, 2.5, 0, 5, 2, 17, False)
    asc.brcb(t.d, t.a, 3, asc.BrcbRepeatParams(2, 17))


def cube_tensors(dtype=asc.half, sums=asc.float32):
    l1 = asc.LocalTensor(dtype, TPosition.A1, 32768, 32768)
    a, b = asc.LocalTensor(dtype, TPosition.A2, 1024, 8192), asc.LocalTensor(dtype, TPosition.B2, 2048, 8192)
    return l1, a, b, asc.LocalTensor(sums, TPosition.CO1, 4096, 16384)


WINDOW = asc.LoadData3DParamsV2(PADS, 9, 10, 32, 48, 16, 16, 32, 2, 1, 3, 2, 1, 2, pad_value=1.5)


@twin(A2, A5)
def into_l1(x, z):
    l1, source = cube_tensors()[0], gm(x, asc.half)
    asc.data_copy(l1, source[16:], 256)
    asc.data_copy(l1, source, asc.DataCopyParams(2, 3, 4, 5))
    asc.data_copy(l1, source[8:], asc.Nd2NzParams(2, 5, 40, 400, 48, 16, 3, 1024))
    asc.fill(l1, asc.InitConstValueParams(2, 3, 4, 1.5))
    asc.fill(l1, asc.InitConstValueParams(2, 5, 6, -2))


@twin(A2)
def loads(x, z):
    l1, a, b, _ = cube_tensors()
    asc.load_data(a, l1, asc.LoadData2DParams(1, 2, 3, 0, 4, True))
    asc.load_data(b, gm(x, asc.half), asc.LoadData2DParams(4, 3, 2, dst_gap=1))
    asc.load_data_with_transpose(b, l1, asc.LoadData2dTransposeParams(1, 2, 3, 4))
    chars = slot(asc.int8, 0, TPosition.B1)
    asc.load_data_with_transpose(slot(asc.int8, 4, TPosition.B2), chars, asc.LoadData2dTransposeParams(1, 2, 3, 5, 4))
    asc.fill(slot(asc.int4, 1, TPosition.A1), asc.InitConstValueParams(1, 2, 0, -3))


@twin(A2)
def img2col(x, z):
    l1, a, _, _ = cube_tensors()
    asc.load_data(a, l1, WINDOW)
    asc.set_fmatrix(11, 12, PADS)
    asc.load_data(a, l1, WINDOW, asc.IsResetLoad3dConfig(False, True))
    asc.set_fmatrix(13, 14, PADS)
    asc.set_load_data_padding_value(2.5, asc.half)
    asc.load_data(a, l1, WINDOW, asc.IsResetLoad3dConfig(False, False))
    asc.set_fmatrix(15, 16, PADS)
    asc.set_fmatrix(17, 18, PADS, asc.FmatrixMode.FMATRIX_RIGHT)
    asc.set_load_data_padding_value(3.5, asc.half)
    asc.set_load_data_boundary(131072)
    asc.set_load_data_repeat(asc.LoadDataRepeatParam(3, 2, 1))
    words = {"ext_config": 0x0020001000100030, "filter_config": 0x020102030102}
    asc.load_data(a, l1, asc.LoadData3DParamsV2Pro(32, f_matrix_ctrl=True, **words))


@twin(A5)
def loads_of_the_950(x, z):
    l1, a, b, _ = cube_tensors()
    asc.load_data(a, l1, asc.LoadData2DParamsV2(1, 2, 3, 4, 7, 5))
    asc.load_data(l1, gm(x, asc.half), asc.LoadData2DParamsV2(1, 0, 2, 3, 4, 5))
    asc.load_data_with_transpose(b, l1, asc.LoadData2dTransposeParamsV2(1, 2, 3, 4))
    asc.set_load_data_repeat_with_stride(asc.LoadDataRepeatParamWithStride(0, 1, 0, 3))
    asc.load_data_with_stride(a, l1, WINDOW)


@twin(A2, A5)
def products(x, z):
    l1, a, b, c = cube_tensors(asc.float32)
    bias = asc.LocalTensor(asc.float32, TPosition.C2, 64, 64)
    asc.mmad(c, a, b, asc.MmadParams(16, 32, 48))
    asc.set_hf32_mode(True)
    asc.set_hf32_trans_mode(asc.HF32TransMode.NEAREST_ZERO)
    asc.mmad(c, a, b, asc.MmadParams(16, 32, 48, is_bias=True))
    asc.set_hf32_trans_mode(asc.HF32TransMode.NEAREST_EVEN)
    asc.mmad(c, a, b, asc.MmadParams(32, 48, 24, cmatrix_init_val=False, k_direction_align=True))
    asc.set_hf32_mode(False)
    asc.data_copy(bias, l1, asc.DataCopyParams(1, 4))
    asc.mmad(c, a, b, bias, asc.MmadParams(16, 32, 48, 3, cmatrix_init_val=False))
    asc.fixpipe(gm(z), c, asc.FixpipeParamsV220(32, 16, 16, 40, unit_flag=3))


@twin(A2)
def sparse(x, z):
    l1, a, b, c = cube_tensors(asc.int8, asc.int32)
    asc.load_data_with_sparse(b, l1, slot(asc.uint8, 0, TPosition.B1), asc.LoadData2DParams(1, 2))
    asc.mmad_with_sparse(c, a, b, asc.MmadParams(16, 32, 64))


@twin(A2)
def write_outs(x, z):
    l1, _, _, c = cube_tensors()
    sums, scales, halves = c.reinterpret_cast(asc.int32), slot(asc.uint64, 0, TPosition.C1), gm(z, asc.half)
    fields, copy_fields = asc.FixpipeParamsV220, asc.DataCopyCO12DstParams
    asc.fixpipe(gm(z)[8:], c, fields(32, 10, 16, 40, relu_en=True))
    asc.fixpipe(halves, sums, fields(32, 10, 16, 40, QuantModes.DEQF16, SCALE, 2, 3, 800))
    asc.fixpipe(gm(z), c, fields(32, 16, 48, 40, is_channel_split=True), config=asc.CFG_NZ)
    asc.fixpipe(l1, c, fields(32, 16, 48, 40, QuantModes.F322F16), config=asc.CFG_NZ)
    asc.fixpipe(halves, sums, fields(32, 10, 16, 40, QuantModes.VDEQF16), scales)
    asc.set_fixpipe_nz2nd_flag(2, 3, 800)
    asc.set_fixpipe_pre_quant_flag(SCALE)
    asc.copy_out(halves, sums, copy_fields(32, 10, 40, 16, QuantModes.DEQF16, 1, False, True))
    words = asc.LocalTensor(asc.uint64, TPosition.C2PIPE2GM, 0, 128)
    asc.load_fixpipe_buffer(words, scales, asc.DataCopyParams(1, 2))
    asc.set_fix_pipe_config(words)
    asc.copy_out(l1, sums, copy_fields(32, 16, 40, 48, QuantModes.VDEQF16))
    asc.set_fix_pipe_config(words[16:], True)
    asc.copy_out(l1, sums, copy_fields(16, 16, 40, 48, QuantModes.VDEQF16))


@twin(A5)
def write_outs_of_the_950(x, z):
    c, fields = cube_tensors()[3], asc.FixpipeParamsArch3510
    rows = fields(32, 10, 16, 40, QuantModes.QF322F16_PRE, SCALE, True, params=asc.Nz2NdParams(2, 48, 800))
    asc.fixpipe(gm(z, asc.half), c, rows)
    asc.fixpipe(gm(z), c, fields(32, 10, 48, 24, params=asc.Nz2DnParams(2, 96, 900, 3)), config=asc.CFG_COLUMN_MAJOR)
    asc.fixpipe(gm(z), c, fields(32, 16, 48, 512), config=asc.CFG_NZ)


@twin(A2)
def cube_intrinsics(x, z):
    (l1, a, b, c), source = cube_tensors(), gm(x, asc.half)
    asc.data_copy(l1, source[16:], asc.DataCopyParams(2, 3, 4, 5))
    asc.data_copy(l1, source, asc.Nd2NzParams(2, 5, 40, 400, 48, 16, 3, 1024))
    for dtype in (asc.uint8, asc.uint32):
        asc.data_copy(l1.reinterpret_cast(dtype), gm(x, dtype), asc.Nd2NzParams(1, 5, 40, 0, 48, 16, 3, 0))
    asc.load_data(a, l1, asc.LoadData2DParams(1, 2, 3, 0, 4, True))
    asc.load_data(b, l1, asc.LoadData2DParams(9, 2, 3, 0, 4))
    asc.load_data_with_transpose(a, l1, asc.LoadData2dTransposeParams(1, 2, 3, 4))
    chars = [tensor.reinterpret_cast(asc.int8) for tensor in (b, l1)]
    asc.load_data_with_transpose(*chars, asc.LoadData2dTransposeParams(1, 2, 3, 5, 4))
    asc.set_load_data_padding_value(1.5, asc.half)
    asc.mmad(c, a, b, asc.MmadParams(16, 32, 48, cmatrix_init_val=False, k_direction_align=True))
    asc.set_fixpipe_nz2nd_flag(2, 3, 800)
    asc.copy_out(gm(z, asc.half), c, asc.DataCopyCO12DstParams(32, 10, 40, 16, QuantModes.F322F16, 1, False, True))


@twin(A2)
def copies(x, z):
    t, source, out, bursts = ub(), gm(x), gm(z), asc.DataCopyParams(2, 3, 4, 5)
    asc.data_copy(t.a, source[8:], 200)
    asc.data_copy(t.d, t.a, 104)
    asc.data_copy(out[16:], t.d, 96)
    for dst, src in ((t.a, source), (t.d, t.a), (out, t.d)):
        asc.data_copy(dst, src, bursts)
    asc.data_copy(t.ha, gm(x, asc.half), asc.Nd2NzParams(1, 5, 32, 0, 48, 16, 1, 0))
    asc.data_copy(gm(z, asc.half), t.ha, asc.Nz2NdParamsFull(2, 16, 32, 4, 24, 48, 1024))
    packed = [asc.SliceInfo(0, 15, 0, 1, 16), asc.SliceInfo(0, 1, 0, 1, 2)]
    asc.data_copy(t.a, source, packed, [asc.SliceInfo(8, 31, 8, 1, 40), asc.SliceInfo(0, 2, 1, 1, 3)], 2)
    source.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    asc.data_copy(t.a, source[8:], 64)
    asc.data_copy(out, t.a, 64)


@twin(A2)
def padded_copies(x, z):
    t, wide, pads = ub(), asc.DataCopyExtParams, asc.DataCopyPadParams
    asc.data_copy_pad(t.a, gm(x)[1:], wide(2, 20, 12, 1), pads(True, 1, 2, -1.5))
    asc.data_copy_pad(t.ha, gm(x, asc.half), asc.DataCopyParams(2, 20, 12, 1), pads(True, 2, 4, -2.5))
    asc.set_pad_value(-7)
    asc.data_copy_pad(t.sa, gm(x, asc.int16), wide(1, 20), pads(False, 2, 4, 9))
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.data_copy_pad(gm(z), t.a, wide(2, 32, 1, 4))
    asc.data_copy_pad(gm(z, asc.half)[64:], t.ha, asc.DataCopyParams(2, 32, 1, 6))
    asc.data_copy(gm(z, asc.int16)[128:], t.sa, 16)


@twin(A2)
def copy_intrinsics(x, z):
    t, bursts = ub(), asc.DataCopyParams(2, 3, 4, 5)
    for dst, src in ((t.a, gm(x)[8:]), (t.d, t.a), (gm(z, asc.uint8), t.bytes)):
        asc.data_copy(dst, src, bursts)
    for dst in (t.bytes, t.ha, t.words):
        asc.data_copy_pad(
            dst, gm(x, dst.dtype), asc.DataCopyExtParams(2, 20, 12, 4), asc.DataCopyPadParams(False, 1, 3)
        )
    for src in (t.bytes, t.ha, t.a):
        asc.data_copy_pad(gm(z, src.dtype), src, asc.DataCopyExtParams(2, 20, 1, 12))


@twin(A2)
def modes(x, z):
    t, out = ub(), gm(z)
    asc.set_atomic_add(asc.float32)
    asc.data_copy(out, t.a, 8)
    asc.set_atomic_max(asc.half)
    asc.data_copy(gm(z, asc.half), t.ha, 16)
    for setter in (asc.set_atomic_max, asc.set_atomic_min):
        setter(asc.float32)
        asc.data_copy(out, t.a, 8)
        asc.set_atomic_none()
        asc.data_copy(out, t.a, 8)
    for mask, dst, src in (((5, 6), t.hd, t.ha), ((100,), t.hd, t.ha), ((7, 8), t.hd, t.ha), ((10,), t.d, t.a)):
        asc.set_vector_mask(*mask, dst.dtype)
        asc.abs(dst, src, 0, 2, asc.UnaryRepeatParams(), False)
    asc.reset_mask()
    asc.abs(t.d, t.a, 0, 2, asc.UnaryRepeatParams(), False)
    asc.set_mask_count()
    asc.init_soc_state()
    for _ in range(3):
        asc.scalar_ops(1)
    out.set_value(1, gm(x).get_value(2))
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, out[16:])
    asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, asc.DcciDst.CACHELINE_ALL, out)
    gm(z, asc.int64).set_value(8, asc.get_system_cycle())


@twin(A2)
def flags(x, z):
    for number, event in enumerate((HardEvent.MTE2_V, HardEvent.V_MTE3, HardEvent.MTE3_S), 1):
        asc.set_flag(event, number)
        asc.wait_flag(event, number)
    for pipe in (PipeID.PIPE_V, PipeID.PIPE_MTE2, PipeID.PIPE_ALL):
        asc.pipe_barrier(pipe)
    for number, pipe in ((5, PipeID.PIPE_MTE3), (6, PipeID.PIPE_V)):
        asc.cross_core_set_flag(number, 0, pipe)
        asc.cross_core_wait_flag(number, 0)
    asc.sync_all()
    asc.sync_all(gm(z, asc.int32), slot(asc.int32, 0))


def events_between_kinds(x, z):
    asc.cross_core_set_flag(4, 2, PipeID.PIPE_MTE3)
    asc.cross_core_wait_flag(4, 0)


@twin(A2)
def queues(x, z):
    pipe, into, through = asc.TPipe(), asc.TQue(TPosition.VECIN, 2), asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, 1)
    pipe.init_buffer(into, 2, 256)
    pipe.init_buffer(through, 1, 512)
    out, first, second = gm(z, asc.int32), into.alloc_tensor(asc.float32), into.alloc_tensor(asc.float32)
    into.enque(first)
    out.set_value(0, 111)
    into.enque(second)
    out.set_value(1, 1012)
    asc.abs(into.deque(asc.float32), into.deque(asc.float32), 64)
    into.free_tensor(first)
    into.free_tensor(second)
    into.free_all_event()
    through.enque(through.alloc_tensor(asc.half), TPosition.GM, TPosition.VECIN)
    through.enque(through.deque(asc.half, TPosition.GM, TPosition.VECIN))
    through.free_tensor(through.deque(asc.half))
    own = pipe.alloc_event_id(HardEvent.V_S)
    out.set_value(2, 100 * own + 10 * pipe.fetch_event_id(HardEvent.V_S) + pipe.fetch_event_id(HardEvent.S_V))
    pipe.release_event_id(own, HardEvent.V_S)
    out.set_value(3, pipe.fetch_event_id(HardEvent.V_S))


def mark(tensor):
    asc.duplicate(tensor, 1, tensor.get_size())


@twin(A2)
def buffers(x, z):
    pipe, whole = asc.TPipe(), asc.float32
    plain, pooled, shared, later = (asc.TBuf() for _ in range(4))
    pool, other, inner = (asc.TBufPool() for _ in range(3))
    pipe.init_buffer(plain, 1024)
    for tensor in (plain.get(whole), plain.get(whole, 24), plain.get_with_offset(16, 96, whole), plain.get(whole)):
        mark(tensor)
    pipe.init_buf_pool(pool, 2048)
    pipe.init_buf_pool(other, 1024, pool)
    pool.init_buf_pool(inner, 512)
    pool.init_buffer(pooled, 256)
    mark(pooled.get(whole))
    pool.reset()
    other.init_buffer(shared, 128)
    mark(shared.get(whole))
    mark(asc.pop_stack_buffer(whole))
    pipe.reset()
    pipe.init_buffer(later, 64)
    mark(later.get(whole))
    pipe.destroy()
    pipe.init()


@twin(A2)
def tensors(x, z):
    allocator, out = asc.LocalMemAllocator(), gm(z)
    for count in (16, 24, 32):
        mark(allocator.alloc(asc.float32, count))
    tensor = allocator.alloc(asc.float32, 64)
    for start in (8, 16, 24):
        mark(tensor[start:])
    for count in (40, 16):
        asc.duplicate(tensor, 1, count)
    tensor.set_value(3, 2.5)
    out.set_value(0, tensor.get_value(3))
    out.set_value(2, allocator.get_cur_addr())
    gm(z, asc.uint32).set_value(3, 256)
    out.set_value(4, tensor.get_phy_addr(2))


def run_twin(function, x, z, chip=A2, **options):
    options = {"kernel_type": kernel_type(function.__name__), "checks": "cheap", "engine": "simpy", **options}
    return ascsim.launch(function, x, z, chip=chip, **options)


def arrays():
    return np.random.default_rng(0).permutation(8192).astype(np.float32), np.zeros(8192, np.float32)


@pytest.mark.parametrize(("function", "chip", "timed"), TWINS)
def test_a_kernel_issues_what_its_twin_does(function, chip, timed, monkeypatch):
    issued, issue = [], Core.issue

    def spy(core, op, args=(), offset=None, scalar=None):
        """A Program holds neither the scalar operands nor the core's registers."""
        issued.append((op.name, scalar, bare(core.state.modes)))
        return issue(core, op, args, offset, scalar)

    monkeypatch.setattr(Core, "issue", spy)
    ours, theirs = arrays(), arrays()
    wanted, count = run_twin(function, *theirs, chip), len(issued)
    found = run(function.__name__, *ours, chip)
    errors = [each for each in wanted.plan.program.findings if each.severity == "error"]
    assert not [each.message for each in errors if each.code in ("unsupported", "field-range")]
    assert_same_program(found, wanted)
    assert issued[count:] == issued[:count]
    assert [each.code for each in found.plan.program.findings] == [each.code for each in wanted.plan.program.findings]
    assert ours[1].tobytes() == theirs[1].tobytes()
    if timed:
        shapes = [ascsim.Placeholder(8192, "fp32") for _ in range(2)]
        assert_same_program(run(function.__name__, *shapes, chip), run_twin(function, *shapes, chip))


def test_the_older_names_of_flags_between_kinds():
    options = {"kernel_type": asc.KernelType.MIX_AIC_1_2}
    assert_same_program(run("events_between_kinds", **options), run_twin(events_between_kinds, *arrays(), **options))


def test_padding_values():
    x, z = arrays()
    run("padded_copies", x, z)
    assert z[:8].tolist() == [-1.5, *x[1:6], -1.5, -1.5]
    assert z.view(np.float16)[[64, 65, 76, 79]].tolist() == [-2.5] * 4
    assert z.view(np.int16)[128:144].tolist() == [-7] * 2 + x.view(np.int16)[:10].tolist() + [-7] * 4


def test_what_a_kernel_can_ask(capsys):
    z = np.zeros(16, np.int64)
    run("facts", np.array([11, 12], np.uint32), z, block_dim=3)
    assert z.tolist() == [11, 12, 2, 3, 0, 1, 1, 1, 32, 70, 50, 7, 15, 1, 1, 16 << 20]
    assert re.fullmatch(r"block 2\n.*dump_tensor 7.*\[11, 12\]\n.*dump_tensor 8.*\[12\]\n", capsys.readouterr().out)


def test_elements_by_reference():
    z = np.zeros(2, np.float32)
    run("references", np.float32([0, 0, 2.5]), z)
    assert z.tolist() == [0, 3.5]


def test_a_list_of_tensors():
    z = np.zeros(7, np.uint64)
    run("tensor_list", z=z)
    assert z.tolist() == [2, 2, 1, 5, 6, 120, 12]


def assert_same_bits(found, wanted):
    is_number = ~np.isnan(wanted.astype(np.float32))
    assert np.isnan(found[~is_number].astype(np.float32)).all()
    assert found[is_number].tobytes() == wanted[is_number].tobytes()


def test_narrow_floats_round_as_numpy_does():
    rng = np.random.default_rng(1)
    edges = [0, np.inf, np.nan, 65504, 65519.996, 65520, 2**-24, 2**-25, 1.5 * 2**-24, 2**-14, 1e-40, 3.4e38]
    bits = (rng.integers(100, 144, 250) << 23 | rng.integers(0, 2**23, 250)).astype(np.uint32)
    half_ties, brain_ties = bits[:125] >> 13 << 13 | 1 << 12, bits[125:] >> 16 << 16 | 1 << 15
    sizes = np.concatenate([np.float32(edges), np.concatenate([bits, half_ties, brain_ties]).view(np.float32)])
    x, z = np.concatenate([sizes, -sizes]), np.zeros((1024, 2), np.uint64)
    run("narrow_floats", x, z)
    with np.errstate(all="ignore"):
        half, brain = x.astype(np.float16), x.astype(ml_dtypes.bfloat16)
        truncated = half.view(np.uint16) - (abs(half) > abs(x))
        odd = np.where(np.isnan(x), half, (truncated | (half != x)).view(np.float16))
        wanted = [half, brain, odd, half * np.float16(0.3) + np.float16(1)]
    for column, values in enumerate(wanted):
        assert_same_bits(z.view(values.dtype)[:, column], values)
    for column, values in enumerate((half, brain), 2):
        assert_same_bits(z.view(np.float32)[:, column], values.astype(np.float32))


def test_scalar_casts_to_whole_numbers():
    x = np.float32([*np.arange(-7, 8, 0.25), 0.49999997, 8388609, 3e9, -3e9])
    z, exact = np.zeros((64, 4), np.int32), x.astype(np.float64)
    run("whole_numbers", x, z)
    wanted = [np.rint(exact), np.floor(exact), np.ceil(exact), np.trunc(exact + np.copysign(0.5, exact))]
    assert z.T.tolist() == np.clip(wanted, -(2**31), 2**31 - 1).tolist()


def test_counts_of_bits():
    words, z = [0, 1, 6, 0xF7, 0x0100000000000020, 1 << 63, 2**64 - 8, 2**64 - 1], np.zeros((8, 7), np.int64)
    run("bit_counts", np.array(words, np.uint64), z)
    for word, row in zip(words, z.tolist(), strict=True):
        text = f"{word:064b}"
        like_sign = max(text.find("01"[text[0] == "0"]), 0) - 1
        lowest = [text[::-1].find(bit) for bit in "10"]
        assert row == [
            64 - word.bit_length(),
            text.count("1"),
            text.count("0"),
            *lowest,
            like_sign,
            (word % 16 ^ 8) - 8,
        ]


def test_a_raw_stride_that_is_too_wide_is_reported():
    assert [each.code for each in run("wide_raw_stride").plan.program.findings] == ["field-range"]


REFUSED = [
    ("finer_division", A5, BuildError, "this member of DivAlgo"),
    ("packed_deq_scale", A2, BuildError, "set_deqscale with a packed word"),
    ("winograd", A2, BuildError, "Winograd"),
    ("truncating_cast", A2, BuildError, "to int32_t in this RoundMode"),
    ("plain_cast_to_half", A2, BuildError, "to half in this RoundMode"),
    ("failed_assertion", A2, ascsim.KernelError, "assertion"),
    ("trapped", A2, ascsim.KernelError, "system.cpp"),
]


@pytest.mark.parametrize(("name", "chip", "error", "words"), REFUSED)
def test_what_cannot_run_is_an_error(name, chip, error, words):
    with pytest.raises(error, match=words):
        run(name, chip=chip)


def test_the_cases_reach_every_handler(monkeypatch):
    reached, decode = set(), Decoder.__missing__

    def spy(decoder, key):
        reached.add(Message.parse(key).name)
        return decode(decoder, key)

    monkeypatch.setattr(Decoder, "__missing__", spy)
    chips = {function.__name__: chip for function, chip, _ in (each.values for each in TWINS)}
    for name, chip in chips.items():
        run(name, *arrays(), chip)
    run("facts", *arrays(), block_dim=3)
    for name, chip, error, _ in REFUSED:
        with pytest.raises(error):
            run(name, chip=chip)
    assert reached == HANDLERS.keys() - {"divides_by_zero"}  # which the runtime sends, and no header
