// Sorting. A record is a score and its index in 8 bytes, or on the 310P a proposal of 8 elements.
#pragma once

#include "ascsim/vector.h"

namespace AscendC {

template <class T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    // A list that is not used may have no memory.
    void put_into(ascsim::Message& message) const {
        message.record(src1, src2, src3.address_.logicPos ? src3 : src1, src4.address_.logicPos ? src4 : src1);
    }

    LocalTensor<T> src1, src2, src3, src4;
};

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int64_t repeats) {
    ascsim::call("sort32", dst, scores, indices, repeats);
}

template <class T>
void RpSort16(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats) {
    ascsim::call("rp_sort16", dst, src, repeats);
}

template <class T>
void ProposalConcat(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, int32_t place) {
    ascsim::call("proposal_concat", dst, src, repeats, place);
}

template <class T>
void ProposalExtract(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, int32_t place) {
    ascsim::call("proposal_extract", dst, src, repeats, place);
}

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& params) {
    ascsim::call("merge", false, dst, lists, params);
}

template <class T>
void MrgSort4(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& params) {
    ascsim::call("merge", true, dst, lists, params);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    const uint64_t counts = ascsim::ask_value<uint64_t>("get_merged_counts");
    first = counts, second = counts >> 16, third = counts >> 32, fourth = counts >> 48;
}

template <class T, bool SUSPENDS = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4], uint32_t taken[4],
             uint16_t validBits, int32_t repeats) {
    ascsim::call("merge", ASCSIM_ARCH == 2002, dst, lists, MrgSort4Info(lengths, SUSPENDS, validBits, repeats));
    if constexpr (SUSPENDS) {
        uint16_t counts[4];
        GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
        for (int list = 0; list < 4; ++list) taken[list] = counts[list];
    }
}

template <class T>
void Concat(LocalTensor<T>& result, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int64_t repeats) {
    const bool has_scratch = scratch.address_.logicPos;
    result = ascsim::ask("concat", src, has_scratch ? scratch : src, repeats).value ? scratch : src;
}

template <class T, bool IS_FULL>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& scratch, int64_t repeats) {
    ascsim::call("sort", dst, scores, indices, IS_FULL ? scratch : dst, repeats, IS_FULL);
}

template <class T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& records,
             int64_t repeats) {
    ascsim::call("extract", scores, indices, records, repeats);
}

template <class T>
uint32_t GetSortLen(uint32_t records) {
    return records * (ASCSIM_ARCH == 2002 ? 8 : 8 / sizeof(T));
}

template <class T>
uint32_t GetSortOffset(uint32_t record) {
    return GetSortLen<T>(record);
}

}  // namespace AscendC
