// Vector instructions that move elements between lanes: broadcasts, gathers and transposes.
#pragma once

#include "ascsim/vector.h"

namespace AscendC {

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& strides) {
    ascsim::call("brcb", dst, src, repeats, strides);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count) {
    ascsim::call("gather", dst, src, src.GetSize(), base, offsets, count, nullptr, 8);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            ascsim::Mask mask, int64_t repeats, int64_t dstStride) {
    ascsim::call("gather", dst, src, src.GetSize(), base, offsets, mask, repeats, dstStride);
}

template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             int64_t count) {
    ascsim::call("scatter", src, dst, dst.GetSize(), base, offsets, count, nullptr, 8);
}

template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             ascsim::Mask mask, int64_t repeats, int64_t srcStride) {
    ascsim::call("scatter", src, dst, dst.GetSize(), base, offsets, mask, repeats, srcStride);
}

constexpr GatherMaskMode defaultGatherMaskMode =
    ASCSIM_ARCH == 2201 ? GatherMaskMode::VERSION_V2 : GatherMaskMode::VERSION_V1;

template <class T, class U, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counts,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    kept = ascsim::ask_value<uint64_t>("gather_mask", dst, src, pattern, counts, mask, params);
}

template <class T, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts, uint32_t mask,
                const GatherMaskParams& params, uint64_t& kept) {
    kept = ascsim::ask_value<uint64_t>("gather_mask", dst, src, pattern, counts, mask, params);
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    ascsim::call("transpose", dst, src);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dsts)[16], const LocalTensor<T> (&srcs)[16],
                    const TransDataTo5HDParams& params) {
    ascsim::call("trans_data_to_5hd", dsts, srcs, params);
}

template <class T>
void TransDataTo5HD(const uint64_t dsts[16], const uint64_t srcs[16], const TransDataTo5HDParams& params) {
    ascsim::Local places[2][16];
    for (int i = 0; i < 32; ++i) {
        const void* pointer = reinterpret_cast<void*>(i < 16 ? dsts[i] : srcs[i - 16]);
        places[i / 16][i % 16] = ascsim::local_at(pointer, ascsim::dtype_of<T>, uint32_t(TPosition::VECCALC));
    }
    ascsim::call("trans_data_to_5hd", places[0], places[1], params);
}

template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dsts, const LocalTensor<uint64_t>& srcs,
                    const TransDataTo5HDParams& params) {
    ascsim::call("trans_data_by_addresses", dsts, srcs, ascsim::dtype_of<T>, params);
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
               const TransposeParamsExt& params) {
    ascsim::call("transpose_images", dst, src, scratch, params);
}

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeats, const GatherRepeatParams& strides) {
    ascsim::call("gatherb", dst, src, offsets, repeats, strides);
}

}  // namespace AscendC
