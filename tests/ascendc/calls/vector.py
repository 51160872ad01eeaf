"""The twins of vector.cpp."""

from ascsim import lang as asc
from ascsim.lang import CMPMODE, ReduceOrder, RoundMode, SelMode
from tests.ascendc.calls.cases import A2, A5, BITS, LITE, ONE, TWO, entering, gm, slot, ub

TWINS = []
twin = entering(TWINS)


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
    for call in (asc.add_relu, asc.fused_mul_add_relu, asc.sub_relu):
        call(t.d, t.a, t.b, *two)
    asc.shift_left(t.sd, t.sa, 3, 0, 5, ONE, is_set_mask=False)
    asc.shift_right(t.sd, t.sa, 3, 0, 5, ONE, round_en=True, is_set_mask=False)
    asc.copy(t.d, t.a, 0, 5, asc.CopyRepeatParams(2, 3, 17, 25), is_set_mask=False)
    asc.transpose(t.hd, t.ha)
