// Broadcasts and reductions along an axis.
#pragma once

#include "ascsim/reductions.h"

namespace ascsim {

template <int DIMS>
struct Shape {
    const uint32_t* sizes;

    void put_into(Message& message) const {
        uint32_t own[DIMS];
        for (int axis = 0; axis < DIMS; ++axis) own[axis] = sizes[axis];
        message.put(own);
    }
};

}  // namespace ascsim

#define ASCSIM_BROADCAST(Name)                                                                                     \
    template <class T, int32_t DIMS, int32_t AXIS, bool REUSES_SOURCE = false>                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[DIMS],                 \
              const uint32_t srcShape[DIMS], const LocalTensor<uint8_t>& scratch) {                                \
        using Shape = ascsim::Shape<DIMS>;                                                                         \
        ascsim::call("broadcast", dst, src, Shape{dstShape}, Shape{srcShape}, AXIS, scratch, scratch.GetLength()); \
    }                                                                                                              \
    template <class T, int32_t DIMS, int32_t AXIS, bool REUSES_SOURCE = false>                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[DIMS],                 \
              const uint32_t srcShape[DIMS]) {                                                                     \
        using Shape = ascsim::Shape<DIMS>;                                                                         \
        ascsim::call("broadcast", dst, src, Shape{dstShape}, Shape{srcShape}, AXIS, nullptr, 0);                   \
    }

#define ASCSIM_REDUCE_BY_PATTERN(Name, TYPE)                                                                        \
    template <class T, class Pattern, bool REUSES_SOURCE = false>                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,            \
              const uint32_t shape[], bool isPadded) {                                                              \
        ascsim::call("reduce_matrix", ReduceType::TYPE, Pattern::value, dst, src, scratch, ascsim::Shape<2>{shape}, \
                     isPadded, REUSES_SOURCE);                                                                      \
    }                                                                                                               \
    template <class T, class Pattern, bool REUSES_SOURCE = false>                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[], bool isPadded) {        \
        ascsim::call("reduce_matrix", ReduceType::TYPE, Pattern::value, dst, src, nullptr, ascsim::Shape<2>{shape}, \
                     isPadded, REUSES_SOURCE);                                                                      \
    }

namespace AscendC {

namespace Pattern::Reduce {
struct RA : std::integral_constant<int, 0> {};
struct AR : std::integral_constant<int, 1> {};
}  // namespace Pattern::Reduce

ASCSIM_BROADCAST(Broadcast)
ASCSIM_BROADCAST(BroadCast)
ASCSIM_REDUCE_BY_PATTERN(ReduceSum, SUM)
ASCSIM_REDUCE_BY_PATTERN(ReduceMax, MAX)
ASCSIM_REDUCE_BY_PATTERN(ReduceMin, MIN)

}  // namespace AscendC
