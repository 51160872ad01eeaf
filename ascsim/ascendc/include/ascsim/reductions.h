// Sums, maxima and minima over pairs of lanes, blocks, repeats, or a whole vector.
#pragma once

#include "ascsim/vector.h"

namespace ascsim {
inline bool has_summed_halves = false;  // in the last ReduceSum
}

namespace AscendC {

template <ReduceType TYPE, class T, class U, bool SETS_MASK = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Mask mask, int64_t repeats,
                  int64_t dstStride, int64_t blockStride, int64_t repeatStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    constexpr const char* ops[] = {"whole_reduce_sum", "whole_reduce_max", "whole_reduce_min"};
    ascsim::call(ops[int(TYPE)], dst, src, mask, repeats, SETS_MASK, dstStride, blockStride, repeatStride,
                 TYPE == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order);
}

template <ReduceType TYPE, class T, class U, bool SETS_MASK = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Mask mask, int64_t repeats,
                     int64_t dstStride, int64_t blockStride, int64_t repeatStride) {
    constexpr const char* ops[] = {"block_reduce_sum", "block_reduce_max", "block_reduce_min"};
    ascsim::call(ops[int(TYPE)], dst, src, mask, repeats, SETS_MASK, dstStride, blockStride, repeatStride,
                 ReduceOrder::ORDER_ONLY_VALUE);
}

template <ReduceType TYPE, class T, class U, bool SETS_MASK = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Mask mask, int64_t repeats,
                    int64_t dstStride, int64_t blockStride, int64_t repeatStride) {
    static_assert(TYPE == ReduceType::SUM, "ReducePairElem only sums");
    ascsim::call("pair_reduce_sum", dst, src, mask, repeats, SETS_MASK, dstStride, blockStride, repeatStride,
                 ReduceOrder::ORDER_ONLY_VALUE);
}

// The older names. Here T is the type of the source, and those for blocks and pairs have the repeats before the mask.
#define ASCSIM_WHOLE_REDUCE(Name, TYPE)                                                                                \
    template <class T, bool SETS_MASK = true, class U = T>                                                             \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, ascsim::Mask mask, int64_t repeats,                \
              int64_t dstStride, int64_t blockStride, int64_t repeatStride,                                            \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                                                    \
        ReduceRepeat<ReduceType::TYPE, U, T, SETS_MASK>(dst, src, mask, repeats, dstStride, blockStride, repeatStride, \
                                                        order);                                                        \
    }

#define ASCSIM_PARTIAL_REDUCE(Name, Newer, TYPE)                                                                 \
    template <class T, bool SETS_MASK = true>                                                                    \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, ascsim::Mask mask,          \
              int64_t dstStride, int64_t blockStride, int64_t repeatStride) {                                    \
        Newer<ReduceType::TYPE, T, T, SETS_MASK>(dst, src, mask, repeats, dstStride, blockStride, repeatStride); \
    }

ASCSIM_WHOLE_REDUCE(WholeReduceSum, SUM)
ASCSIM_WHOLE_REDUCE(WholeReduceMax, MAX)
ASCSIM_WHOLE_REDUCE(WholeReduceMin, MIN)
ASCSIM_PARTIAL_REDUCE(BlockReduceSum, ReduceDataBlock, SUM)
ASCSIM_PARTIAL_REDUCE(BlockReduceMax, ReduceDataBlock, MAX)
ASCSIM_PARTIAL_REDUCE(BlockReduceMin, ReduceDataBlock, MIN)
ASCSIM_PARTIAL_REDUCE(PairReduceSum, ReducePairElem, SUM)

template <class T, bool SETS_MASK = true, class U = T>
void RepeatReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, int64_t repeats, int64_t mask,
                     int64_t /* dstBlockStride */, int64_t blockStride, int64_t dstStride, int64_t repeatStride) {
    WholeReduceSum<T, SETS_MASK>(dst, src, mask, repeats, dstStride, blockStride, repeatStride);
}

#define ASCSIM_EXTREMUM(Name, op)                                                                                     \
    template <class T>                                                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int64_t count,     \
              bool withIndex = false) {                                                                               \
        ascsim::call(op, dst, src, scratch, count, nullptr, 8, withIndex, true);                                      \
    }                                                                                                                 \
    template <class T>                                                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, ascsim::Mask mask, \
              int64_t repeats, int64_t repeatStride, bool withIndex = false) {                                        \
        ascsim::call(op, dst, src, scratch, mask, repeats, repeatStride, withIndex, true);                            \
    }

ASCSIM_EXTREMUM(ReduceMax, "reduce_max")
ASCSIM_EXTREMUM(ReduceMin, "reduce_min")

template <class T, bool SETS_MASK = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int64_t count) {
    ascsim::has_summed_halves = std::is_same_v<T, half>;
    ascsim::call("reduce_sum", dst, src, scratch, count, nullptr, 8, false, SETS_MASK);
}

template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, ascsim::Mask mask,
               int64_t repeats, int64_t repeatStride) {
    ascsim::has_summed_halves = std::is_same_v<T, half>;
    ascsim::call("reduce_sum", dst, src, scratch, mask, repeats, repeatStride, false, true);
}

template <class T>
T GetReduceRepeatSumSpr() {
    return ascsim::ask_value<T>("get_total", ascsim::dtype_of<T>);
}

template <class T>
T GetAccVal() {
    return GetReduceRepeatSumSpr<T>();
}

// With no type, they give the register's bits.
inline int64_t GetReduceRepeatSumSpr() {
    return ascsim::has_summed_halves ? GetAccVal<half>().bits : ascsim::bit_cast<uint32_t>(GetAccVal<float>());
}
inline int64_t GetAccVal() { return GetReduceRepeatSumSpr(); }

// The lane is in the bits of `lane`.
template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& lane) {
    const uint64_t both = ascsim::ask_value<uint64_t>("get_extremum", ascsim::dtype_of<T>);
    value = ascsim::from_bits<T>(both);
    lane = ascsim::from_bits<T>(both >> 32);
}

template <class T>
void GetReduceRepeatMaxMinSpr(T& value) {
    T lane;
    GetReduceRepeatMaxMinSpr(value, lane);
}

template <class T, class... Lane>
void GetReduceMaxMinCount(T& value, Lane&... lane) {
    GetReduceRepeatMaxMinSpr(value, lane...);
}

}  // namespace AscendC
