// The calls of the vector unit.
#include "cases.h"

const UnaryRepeatParams ONE(2, 3, 17, 25);
const BinaryRepeatParams TWO(2, 3, 4, 17, 25, 33);
uint64_t BITS[2] = {0xf0f3, 0};

#define FORMS(Name, strides, ...)      \
    Name(__VA_ARGS__, 200);            \
    Name(__VA_ARGS__, 37, 5, strides); \
    Name(__VA_ARGS__, BITS, 6, strides)
#define UNDER_CORE_MASK(Name, strides, operands, ...) \
    Name<__VA_ARGS__, false>(SPREAD operands, MASK_PLACEHOLDER, 7, strides)
#define SPREAD(...) __VA_ARGS__
#define UNARY(Name, T, ...)        \
    FORMS(Name, ONE, __VA_ARGS__); \
    UNDER_CORE_MASK(Name, ONE, (__VA_ARGS__), T)
#define BINARY(Name, T, ...)       \
    FORMS(Name, TWO, __VA_ARGS__); \
    UNDER_CORE_MASK(Name, TWO, (__VA_ARGS__), T)
#define CONVERTING(Name, T, U, ...) \
    FORMS(Name, TWO, __VA_ARGS__);  \
    UNDER_CORE_MASK(Name, TWO, (__VA_ARGS__), T, U)
#define WITH_SCALAR(Name, T, ...)                    \
    UNARY(Name, T, __VA_ARGS__);                     \
    UNDER_CORE_MASK(Name, ONE, (__VA_ARGS__), T, T); \
    Name<T, T>(__VA_ARGS__, 100);                    \
    SetMaskCount();                                  \
    SetVectorMask<T, MaskMode::COUNTER>(90);         \
    Name<T, false>(__VA_ARGS__, 1);                  \
    SetMaskNorm();                                   \
    ResetMask()

CASE(lanewise) {
    UB_TENSORS;
    UNARY(Exp, float, d, a);
    UNARY(Ln, float, d, a);
    UNARY(Sqrt, float, d, a);
    UNARY(Rsqrt, float, d, a);
    UNARY(Reciprocal, float, d, a);
    UNARY(Abs, float, d, a);
    UNARY(Relu, float, d, a);
    UNARY(Not, int16_t, sd, sa);
    BINARY(Add, float, d, a, b);
    BINARY(Sub, float, d, a, b);
    BINARY(Mul, float, d, a, b);
    BINARY(Div, float, d, a, b);
    BINARY(Max, float, d, a, b);
    BINARY(Min, float, d, a, b);
    BINARY(FusedMulAdd, float, d, a, b);
    BINARY(AddRelu, float, d, a, b);
    BINARY(SubRelu, float, d, a, b);
    BINARY(FusedMulAddRelu, float, d, a, b);
    BINARY(MulAddRelu, float, d, a, b);
    BINARY(And, int16_t, sd, sa, sb);
    BINARY(Or, int16_t, sd, sa, sb);
    WITH_SCALAR(Adds, float, d, a, 1.5f);
    WITH_SCALAR(Muls, half, hd, ha, half(-2.5));
    WITH_SCALAR(Maxs, int16_t, sd, sa, int16_t(-3));
    WITH_SCALAR(Mins, int32_t, id, ia, -70000);
    WITH_SCALAR(LeakyRelu, float, d, a, 0.25f);
    uint64_t both[2] = {5, 6};
    const uint64_t* pointer = both;
    Abs(hd, ha, both, 2, {});
    Add(hd, ha, hb, pointer, 2, {});
    UnaryRepeatParams reserved(2, 3, 17, 25, false);
    reserved.blockNumber = 8;
    Abs(d, a, 37, 5, reserved);
    Duplicate(hd, half(3), 200);
    Duplicate(d, 4.5f, 37, 5, 2, 17);
    Duplicate(id, -6, BITS, 6, 3, 25);
    Duplicate<float, false>(d, 7.0f, MASK_PLACEHOLDER_LIST, 7, 2, 17);
}

CASE(conversions) {
    UB_TENSORS;
    SetDeqScale(half(0.5));
    CONVERTING(MulAddDst, float, half, d, ha, hb);
    CONVERTING(AddReluCast, half, float, hd, a, b);
    CONVERTING(SubReluCast, half, float, hd, a, b);
    CONVERTING(MulCast, int8_t, half, chars, ha, hb);
    CONVERTING(AddDeqRelu, half, int32_t, hd, ia, ib);
    AddDeqRelu<false>(hd, ia, ib, MASK_PLACEHOLDER, 2, TWO);
    FORMS(Axpy, ONE, d, ha, half(1.5));
    FORMS(Cast, ONE, id, a, RoundMode::CAST_FLOOR);
    Cast<half, float, false>(hd, a, RoundMode::CAST_ODD, MASK_PLACEHOLDER, 7, ONE);
    SetDeqScale(0.25f, -3, true);
    CastDeq<int8_t, int16_t, false, true>(chars, sa, 256);
    CastDequant<int8_t, int16_t, true, false, false>(chars, sa, 37, 5, ONE);
    float scales[16];
    int16_t offsets[16];
    bool signs[16];
    for (int i = 0; i < 16; ++i) scales[i] = i + 0.5f, offsets[i] = -i, signs[i] = true;
    SetDeqScale(slot<uint64_t>(15), VdeqInfo(scales, offsets, signs));
    CastDequant(chars, sa, 256);
    CastDeq<int8_t, int16_t, false, true, false>(chars, sa, MASK_PLACEHOLDER, 5, ONE);
}

CASE(shifts_and_copies) {
    UB_TENSORS;
    WITH_SCALAR(ShiftLeft, int32_t, id, ia, 3);
    WITH_SCALAR(ShiftRight, int16_t, sd, sa, int16_t(4));
    ShiftRight(id, ia, 5, 37, 5, ONE, true);
    ShiftRight<int32_t, int32_t, false>(id, ia, 6, MASK_PLACEHOLDER, 5, ONE, true);
    Copy(d, a, 37, 5, {2, 3, 17, 25});
    Copy(d, a, BITS, 6, {2, 3, 17, 25});
    Copy<float, false>(d, a, MASK_PLACEHOLDER, 7, {2, 3, 17, 25});
}

CASE(comparisons) {
    UB_TENSORS;
    Compare(bytes, a, b, CMPMODE::LT, 256);
    Compare(bytes, a, b, CMPMODE::GT, 64, 5, TWO);
    Compare<float, uint8_t, false>(bytes, a, b, CMPMODE::EQ, BITS, 6, TWO);
    Compares(bytes, a, 1.5f, CMPMODE::LE, 256);
    Compares(bytes, a, 2.5f, CMPMODE::GE, 64, 5, ONE);
    CompareScalar(bytes, ha, half(3.5), CMPMODE::NE, 256);
    CompareScalar<float, uint8_t, false>(bytes, a, 4.5f, CMPMODE::LT, BITS, 6, ONE);
    FORMS(Select, TWO, d, bytes, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE);
    FORMS(Select, TWO, d, bytes, a, 5.5f, SELMODE::VSEL_TENSOR_SCALAR_MODE);
    Select<float, uint8_t>(d, bytes, a, b, SELMODE::VSEL_CMPMASK_SPR, 64);
    Select<float, uint8_t, false>(d, bytes, a, b, SELMODE::VSEL_CMPMASK_SPR, MASK_PLACEHOLDER, 2, TWO);
}

CASE(compare_register) {
    UB_TENSORS;
    Compare(a, b, CMPMODE::GE, 64, TWO);
    Compare<float, false>(a, b, CMPMODE::LE, BITS, TWO);
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 2, TWO);
    GetCmpMask(bytes);
    SetCmpMask(b);
    Select(d, bytes, a, 3, TWO);
    Duplicate(words, uint32_t(0), 8);
    words.SetValue(0, uint32_t(bytes.GetPhyAddr()));
    SetCmpMask(words);
    Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(d, a, b, 4, TWO);
}

#define WHOLE(Name, TYPE)                        \
    Name(d, a, 37, 5, 2, 3, 25);                 \
    Name<float, false>(d, a, BITS, 6, 2, 3, 25); \
    ReduceRepeat<ReduceType::TYPE>(d, a, BITS, 7, 2, 3, 25)
#define PARTIAL(Name, Newer, TYPE)               \
    Name(d, a, 5, 38, 2, 3, 25);                 \
    Name<float, false>(d, a, 6, BITS, 2, 3, 25); \
    Newer<ReduceType::TYPE>(d, a, BITS, 7, 2, 3, 25)
#define EXTREMUM(Name)        \
    Name(d, a, b, 200);       \
    Name(d, a, b, 200, true); \
    Name(d, a, b, 37, 5, 9);  \
    Name(d, a, b, BITS, 6, 9, true)

CASE(reductions) {
    UB_TENSORS;
    WHOLE(WholeReduceSum, SUM);
    WHOLE(WholeReduceMax, MAX);
    WHOLE(WholeReduceMin, MIN);
    WholeReduceMax(d, a, 37, 5, 2, 3, 25, ReduceOrder::ORDER_INDEX_VALUE);
    PARTIAL(BlockReduceSum, ReduceDataBlock, SUM);
    PARTIAL(BlockReduceMax, ReduceDataBlock, MAX);
    PARTIAL(BlockReduceMin, ReduceDataBlock, MIN);
    PARTIAL(PairReduceSum, ReducePairElem, SUM);
    RepeatReduceSum(d, a, 5, 37, 0, 3, 2, 25);
    EXTREMUM(ReduceMax);
    EXTREMUM(ReduceMin);
    ReduceSum(d, a, b, 200);
    ReduceSum(d, a, b, 37, 5, 9);
    ReduceSum(d, a, b, BITS, 6, 9);
}

CASE(readings) {
    UB_TENSORS;
    const auto out = gm<float>(z);
    DataCopy(a, gm<float>(x), 256);
    ReduceSum(d, a, b, 200);
    out.SetValue(0, GetAccVal<float>());
    out.SetValue(1, GetScalarBitcodeValue<int64_t, float>(GetAccVal()));
    float value, lane;
    WholeReduceMax(d, a, 37, 1, 1, 1, 8);
    GetReduceMaxMinCount(value, lane);
    out.SetValue(2, value);
    gm<uint32_t>(z).SetValue(3, GetScalarBitcodeValue<float, uint32_t>(lane));
    GetReduceRepeatMaxMinSpr(value);
    out.SetValue(4, value);
}

CASE(shuffles) {
    UB_TENSORS;
    Duplicate(words, uint32_t(64), 2048);
    Brcb(d, a, 3, {2, 17});
    Gather(d, a, words, 32, 200);
    Gather(d, a, words, 32, 37, 5, 9);
    Gather(d, a, words, 32, BITS, 6, 9);
    uint64_t kept = 0;
    GatherMask(d, a, 2, false, 0, {1, 3, 9, 0}, kept);
    gm<uint64_t>(z).SetValue(0, kept);
    GatherMask(d, a, words, true, 40, {2, 3, 17, 1}, kept);
    gm<uint64_t>(z).SetValue(1, kept);
    Transpose(hd, ha);
    Transpose(hd, ha, bytes, {2, 16, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC});
    LocalTensor<half> dsts[16], srcs[16];
    uint64_t to[16], from[16];
    for (int i = 0; i < 16; ++i) {
        dsts[i] = hd[16 * i], srcs[i] = ha[32 * i];
        to[i] = dsts[i].GetPhyAddr(), from[i] = ha.GetPhyAddr(32 * i);
    }
    TransDataTo5HD(dsts, srcs, {false, false, 2, 16, 1});
    TransDataTo5HD<half>(to, from, {false, false, 3, 16, 1});
    CreateVecIndex(id, -5, 200);
    CreateVecIndex(d, 1.5f, 37, 5, 2, 17);
}

CASE(listed_addresses) {
    UB_TENSORS;
    const auto lists = slot<uint64_t>(15);
    for (int i = 0; i < 16; ++i) {
        lists.SetValue(i, uint32_t(hd.GetPhyAddr(16 * i)));
        lists.SetValue(16 + i, uint32_t(ha.GetPhyAddr(32 * i)));
    }
    TransDataTo5HD<half>(lists, lists[16], {false, false, 2, 16, 1});
}

CASE(block_gather) {
    UB_TENSORS;
    Duplicate(words, uint32_t(64), 2048);
    Gatherb(slot<uint32_t>(15), slot<uint32_t>(16), words, 3, {2, 17});
}

CASE(scatters) {
    UB_TENSORS;
    CreateVecIndex(id, 0, 1024);
    Muls(id, id, 4, 1024);
    const auto offsets = id.ReinterpretCast<uint32_t>();
    Scatter(d, a, offsets, 32, 200);
    Scatter(d, a, offsets, 32, 37, 5, 9);
}

CASE(whole_sorts) {
    UB_TENSORS;
    DataCopy(a, gm<float>(x), 256);
    LocalTensor<float> scores;
    Concat(scores, a, slot<float>(15), 4);
    Sort<float, false>(d, scores, words, b, 4);
    Sort<float, true>(d, scores, words, b, 4);
    Extract(a, words, d, 4);
    const uint16_t lengths[4] = {8, 12, 16, 0};
    uint32_t taken[4];
    MrgSort(b, {d, d[GetSortOffset<float>(16)], d[GetSortLen<float>(32)], {}}, lengths, taken, 7, 1);
}

CASE(record_sorts) {
    UB_TENSORS;
    DataCopy(a, gm<float>(x), 256);
    Sort32(d, a, words, 4);
    const uint16_t lengths[4] = {8, 12, 16, 20};
    const MrgSortSrcList<float> lists(d, d[64], d[128], d[192]);
    MrgSort(b, lists, MrgSort4Info(lengths, true, 15, 1));
    uint16_t counts[4];
    GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
    uint32_t taken[4];
    MrgSort<float, true>(b, lists, lengths, taken, 7, 1);
    for (int i = 0; i < 4; ++i) gm<uint32_t>(z).SetValue(i, counts[i]);
    for (int i = 0; i < 4; ++i) gm<uint32_t>(z).SetValue(4 + i, taken[i]);
}

CASE(proposal_sorts) {
    UB_TENSORS;
    ProposalConcat(d, a, 3, 4);
    RpSort16(b, d, 3);
    const uint16_t lengths[4] = {8, 12, 0, 0};
    MrgSort4(d, {b, b[128], {}, {}}, MrgSort4Info(lengths, false, 3, 1));
    ProposalExtract(a, d, 2, 1);
}

#define BY_PATTERN(Name)                                       \
    Name<float, Pattern::Reduce::AR>(d, a, bytes, wide, true); \
    Name<float, Pattern::Reduce::RA>(d, a, wide, true);        \
    Name<float, Pattern::Reduce::RA, true>(d, a, bytes, wide, true)

CASE(routines) {
    TPipe pipe;
    TBuf<> all;
    pipe.InitBuffer(all, 3 * 8192);
    const auto d = all.Get<float>(), a = d[2048];
    const auto bytes = d[4096].ReinterpretCast<uint8_t>();
    const uint32_t wide[] = {16, 24}, column[] = {16, 1}, row[] = {1, 24};
    Broadcast<float, 2, 1>(d, a, wide, column, bytes);
    Broadcast<float, 2, 0>(d, a, wide, row);
    BroadCast<float, 2, 0>(d, a, wide, row, bytes);
    BroadCast<float, 2, 1>(d, a, wide, column);
    BY_PATTERN(ReduceSum);
    BY_PATTERN(ReduceMax);
    BY_PATTERN(ReduceMin);
}

#if __NPU_ARCH__ == 3510
constexpr BinaryConfig FIRST = {0}, SECOND = {1};
constexpr DivConfig FINER = {DivAlgo::PRECISION_0ULP_FTZ_TRUE};

#define ANY_SCALAR(Name)                                    \
    FORMS(Name, ONE, d, 1.5f, a);                           \
    FORMS(Name, ONE, d, a, b[8]);                           \
    Name<BinaryDefaultType, true, FIRST>(d, b[16], a, 100); \
    Name<float, true, SECOND>(d, a, 2.5f, 100)
#define ANY_COMPARE(Name)                          \
    Name(bytes, 1.5f, a, CMPMODE::LT, 256);        \
    Name(bytes, a, b[8], CMPMODE::GE, 37, 5, ONE); \
    Name<float, uint8_t, true, FIRST>(bytes, b[16], a, CMPMODE::GT, 256)
#define BY_ALGORITHM(Name, CONFIG, strides, ...) \
    Name<float, CONFIG>(__VA_ARGS__, 200);       \
    Name<float, true, CONFIG>(__VA_ARGS__, 37, 5, strides)
#endif

CASE(forms_of_the_950) {
#if __NPU_ARCH__ == 3510
    UB_TENSORS;
    ANY_SCALAR(Adds);
    ANY_SCALAR(Muls);
    ANY_SCALAR(Maxs);
    ANY_SCALAR(Mins);
    ANY_COMPARE(Compares);
    ANY_COMPARE(CompareScalar);
    constexpr SELMODE MODE = SELMODE::VSEL_TENSOR_SCALAR_MODE;
    FORMS(Select, TWO, d, bytes, 3.5f, a, MODE);
    Select<float, uint8_t, FIRST>(d, bytes, b[8], a, MODE, 100);
    Select<float, uint8_t, true, SECOND>(d, bytes, a, b[8], MODE, 37, 5, TWO);
    Duplicate(d, b[8], 100);
    Copy(d, a, 100);
    WholeReduceSum<int16_t>(id, sa, 37, 5, 2, 3, 25);
    BY_ALGORITHM(Exp, DEFAULT_EXP_CONFIG, ONE, d, a);
    BY_ALGORITHM(Ln, DEFAULT_LN_CONFIG, ONE, d, a);
    BY_ALGORITHM(Reciprocal, DEFAULT_RECIPROCAL_CONFIG, ONE, d, a);
    BY_ALGORITHM(Sqrt, DEFAULT_SQRT_CONFIG, ONE, d, a);
    BY_ALGORITHM(Rsqrt, DEFAULT_RSQRT_CONFIG, ONE, d, a);
    BY_ALGORITHM(Div, DEFAULT_DIV_CONFIG, TWO, d, a, b);
#endif
}

CASE(finer_division) {
#if __NPU_ARCH__ == 3510
    Div<float, FINER>(slot<float>(0), slot<float>(1), slot<float>(2), 64);
#endif
}

#define RAW_ONE 5, 2, 3, 17, 25
#define RAW_TWO 5, 2, 3, 4, 17, 25, 33
#define RAW_COMPARISONS(suffix)                          \
    vcmpv_##suffix(raw(bytes), raw(a), raw(b), RAW_TWO); \
    vcmpvs_##suffix(raw(bytes), raw(a), 1.5f, RAW_ONE);  \
    vcmp_##suffix(raw(a), raw(b), 1, 2, 3, 4, 17, 25, 33)

CASE(vector_intrinsics) {
    UB_TENSORS;
    set_mask_count();
    set_vector_mask(0, 300);
    vabs(raw(d), raw(a), 1, 1, 1, 8, 8);
    set_mask_norm();
    set_vector_mask(0, 0xf0f3);
    for (auto call : {vabs<float, float>, vexp<float, float>, vln<float, float>, vrec<float, float>,
                      vrelu<float, float>, vrsqrt<float, float>, vsqrt<float, float>}) {
        call(raw(d), raw(a), RAW_ONE);
    }
    for (auto call : {vadds<float, float>, vaxpy<float, float>, vlrelu<float, float>, vmaxs<float, float>,
                      vmins<float, float>, vmuls<float, float>}) {
        call(raw(d), raw(a), 1.5f, RAW_ONE);
    }
    for (auto call : {vadd<float, float>, vdiv<float, float>, vmadd<float, float>, vmax<float, float>,
                      vmin<float, float>, vmla<float, float>, vmul<float, float>, vsub<float, float>}) {
        call(raw(d), raw(a), raw(b), RAW_TWO);
    }
    vnot(raw(sd), raw(sa), RAW_ONE);
    vand(raw(sd), raw(sa), raw(sb), RAW_TWO);
    vor(raw(sd), raw(sa), raw(sb), RAW_TWO);
    RAW_COMPARISONS(eq);
    RAW_COMPARISONS(ge);
    RAW_COMPARISONS(gt);
    RAW_COMPARISONS(le);
    RAW_COMPARISONS(lt);
    RAW_COMPARISONS(ne);
    vsel(raw(d), raw(a), raw(b), RAW_TWO);
    set_cmpmask(raw(bytes));
    vsel(raw(d), raw(a), raw(bytes), RAW_TWO, 1);
    vconv_f322f16(raw(hd), raw(a), RAW_ONE);
    vconv_f322f16r(raw(hd), raw(a), RAW_ONE);
    vconv_f322f16a(raw(hd), raw(a), RAW_ONE);
    vconv_f322f16f(raw(hd), raw(a), RAW_ONE);
    vconv_f322f16c(raw(hd), raw(a), RAW_ONE);
    vconv_f322f16z(raw(hd), raw(a), RAW_ONE);
    vconv_f322f16o(raw(hd), raw(a), RAW_ONE);
    set_deqscale(half(0.5));
    vconv_deq(raw(hd), raw(ia), RAW_ONE);
    vcmax(raw(d), raw(a), 5, 2, 3, 25, ONLY_INDEX);
    vcmin(raw(d), raw(a), 5, 2, 3, 25);
    vcadd(raw(d), raw(a), 5, 2, 3, 25, false);
    vcgadd(raw(d), raw(a), 5, 2, 3, 25);
    vcgmax(raw(d), raw(a), 5, 2, 3, 25);
    vcgmin(raw(d), raw(a), 5, 2, 3, 25);
    vcpadd(raw(d), raw(a), 5, 2, 3, 25);
    vector_dup(raw(d), 2.5f, 5, 2, 1, 17, 0);
    vbrcb(raw(d), raw(a), 2, 17, 3);
    for (auto call : {vaddrelu<float, float>, vmaddrelu<float, float>, vsubrelu<float, float>}) {
        call(raw(d), raw(a), raw(b), RAW_TWO);
    }
    vshl(raw(sd), raw(sa), 3, RAW_ONE);
    vshr(raw(sd), raw(sa), 3, RAW_ONE, true);
    vcopy(raw(d), raw(a), RAW_ONE);
    vtranspose(raw(hd), raw(ha));
}

CASE(wide_raw_stride) { vadds((float*)get_imm(0), (float*)get_imm(32768), 1.0f, 2, 1, 1, 256, 8); }

CASE(packed_deq_scale) { set_deqscale(uint64_t(1) << 46); }

CASES(lanewise, conversions, shifts_and_copies, comparisons, compare_register, reductions, readings, shuffles,
      listed_addresses, block_gather, scatters, whole_sorts, record_sorts, proposal_sorts, routines, forms_of_the_950,
      finer_division, vector_intrinsics, wide_raw_stride, packed_deq_scale)
