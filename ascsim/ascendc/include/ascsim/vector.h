// Vector instructions that work lane by lane. Each has a count form, and a form with a mask and repeats.
//
// Counts and repeats are taken wider than Ascend C takes them, so that the recorder can report one that wraps round.
#pragma once

#include "ascsim/tensors.h"
#include "ascsim/generated/records.h"

namespace ascsim {

// A number of lanes, or a bit for each.
class Mask {
public:
    template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    Mask(T lanes) : low_(static_cast<uint64_t>(lanes)), is_bits_(false) {}
    template <size_t WORDS>
    Mask(const uint64_t (&words)[WORDS]) : low_(words[0]), high_(WORDS > 1 ? words[WORDS > 1] : 0) {}
    template <class T, std::enable_if_t<std::is_pointer_v<T>, int> = 0>
    Mask(const T& words) : low_(words[0]), high_(words[1]) {}

    void put_into(Message& message) const { is_bits_ ? message.record(low_, high_) : message.put(int64_t(low_)); }

private:
    uint64_t low_, high_ = 0;
    bool is_bits_ = true;
};

struct Counted {
    int64_t count;
    bool sets_mask = true;

    void put_into(Message& message) const {
        message.record(count, nullptr, sets_mask);
        message.put(nullptr);
    }
};

template <class Strides>
struct Repeated {
    Mask mask;
    int64_t repeats;
    bool sets_mask;
    const Strides& strides;

    void put_into(Message& message) const {
        message.record(mask, repeats, sets_mask);
        message.put(strides);
    }
};

using Unary = Repeated<AscendC::UnaryRepeatParams>;
using Binary = Repeated<AscendC::BinaryRepeatParams>;

// A parameter is deduced as a reference only when a function's address is taken, and never in a call.
template <class... Parameters>
using IfAddressed = std::enable_if_t<(std::is_reference_v<Parameters> || ...), int>;

}  // namespace ascsim

// Kernels pass a call such as Exp as a template argument, whose type has the vendor's exact parameters.
#define ASCSIM_ADDRESSABLE(Name)                                                   \
    template <class T, class... Rest, ascsim::IfAddressed<Rest...> = 0>            \
    void Name(const LocalTensor<T>& dst, Rest... rest) {                           \
        Name(dst, rest...);                                                        \
    }                                                                              \
    template <class T, bool FLAG, class... Rest, ascsim::IfAddressed<Rest...> = 0> \
    void Name(const LocalTensor<T>& dst, Rest... rest) {                           \
        Name<T, FLAG>(dst, rest...);                                               \
    }

// `TYPES` declares T for the target, and `U` is the type of the sources.
#define ASCSIM_ONE_TYPE class T
#define ASCSIM_TWO_TYPES class T, class U

#define ASCSIM_UNARY(Name, op, TYPES, U)                                                                \
    ASCSIM_ADDRESSABLE(Name)                                                                            \
    template <TYPES>                                                                                    \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count) {                    \
        ascsim::call(op, ascsim::Counted{count}, dst, src);                                             \
    }                                                                                                   \
    template <TYPES, bool SETS_MASK = true>                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Mask mask, int64_t repeats, \
              const UnaryRepeatParams& strides) {                                                       \
        ascsim::call(op, ascsim::Unary{mask, repeats, SETS_MASK, strides}, dst, src);                   \
    }

#define ASCSIM_BINARY(Name, op, TYPES, U)                                                                           \
    ASCSIM_ADDRESSABLE(Name)                                                                                        \
    template <TYPES>                                                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int64_t count) {   \
        ascsim::call(op, ascsim::Counted{count}, dst, src0, src1);                                                  \
    }                                                                                                               \
    template <TYPES, bool SETS_MASK = true>                                                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, ascsim::Mask mask, \
              int64_t repeats, const BinaryRepeatParams& strides) {                                                 \
        ascsim::call(op, ascsim::Binary{mask, repeats, SETS_MASK, strides}, dst, src0, src1);                       \
    }

#define ASCSIM_WITH_SCALAR(Name, op, TYPES, U)                                                                   \
    ASCSIM_ADDRESSABLE(Name)                                                                                     \
    template <TYPES, bool SETS_MASK = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Given<U> scalar, int64_t count) {    \
        ascsim::call(op, ascsim::Counted{count, SETS_MASK}, dst, src, ascsim::Scalar<U>{scalar});                \
    }                                                                                                            \
    template <TYPES, bool SETS_MASK = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Given<U> scalar, ascsim::Mask mask,  \
              int64_t repeats, const UnaryRepeatParams& strides) {                                               \
        ascsim::call(op, ascsim::Unary{mask, repeats, SETS_MASK, strides}, dst, src, ascsim::Scalar<U>{scalar}); \
    }

// The type may be spelt twice: for the tensors, and for the scalar.
#define ASCSIM_SPELT_TWICE(Name)                                                                                \
    template <class T, class U, bool SETS_MASK = true>                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<U> scalar, int64_t count) {   \
        Name<T, SETS_MASK>(dst, src, scalar, count);                                                            \
    }                                                                                                           \
    template <class T, class U, bool SETS_MASK = true>                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<U> scalar, ascsim::Mask mask, \
              int64_t repeats, const UnaryRepeatParams& strides) {                                              \
        Name<T, SETS_MASK>(dst, src, scalar, mask, repeats, strides);                                           \
    }

namespace AscendC {

#include "ascsim/generated/lanewise.h"

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, int64_t count) {
    ascsim::call("cast", ascsim::Counted{count}, dst, src, mode);
}

template <class T, class U, bool SETS_MASK = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, ascsim::Mask mask, int64_t repeats,
          const UnaryRepeatParams& strides) {
    ascsim::call("cast", ascsim::Unary{mask, repeats, SETS_MASK, strides}, dst, src, mode);
}

inline void SetDeqScale(half scale) { ascsim::call("set_deq_scale", ascsim::Scalar<half>{scale}); }

inline void SetDeqScale(float scale, int16_t offset, bool isSigned) {
    ascsim::call("set_dequantiser", ascsim::Scalar<float>{scale}, offset, isSigned);
}

template <class T>
void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& lanes) {
    ascsim::call("set_dequantisers", table, lanes);
}

#define ASCSIM_CAST_DEQ(Name)                                                                                     \
    template <class T, class U, bool BY_LANE = true, bool HIGH_HALF = true>                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count) {                              \
        ascsim::call("cast_deq", ascsim::Counted{count}, dst, src, BY_LANE, HIGH_HALF);                           \
    }                                                                                                             \
    template <class T, class U, bool SETS_MASK = true, bool BY_LANE = true, bool HIGH_HALF = true>                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Mask mask, int64_t repeats,           \
              const UnaryRepeatParams& strides) {                                                                 \
        ascsim::call("cast_deq", ascsim::Unary{mask, repeats, SETS_MASK, strides}, dst, src, BY_LANE, HIGH_HALF); \
    }

ASCSIM_CAST_DEQ(CastDeq)
ASCSIM_CAST_DEQ(CastDequant)

template <class T, bool SETS_MASK = true>
void ShiftLeft(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<T> places, int64_t count) {
    ascsim::call("shift_left", ascsim::Counted{count, SETS_MASK}, dst, src, places, false);
}

template <class T, bool SETS_MASK = true>
void ShiftLeft(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<T> places, ascsim::Mask mask,
               int64_t repeats, const UnaryRepeatParams& strides) {
    ascsim::call("shift_left", ascsim::Unary{mask, repeats, SETS_MASK, strides}, dst, src, places, false);
}

template <class T, bool SETS_MASK = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<T> places, int64_t count) {
    ascsim::call("shift_right", ascsim::Counted{count, SETS_MASK}, dst, src, places, false);
}

template <class T, bool SETS_MASK = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<T> places, ascsim::Mask mask,
                int64_t repeats, const UnaryRepeatParams& strides, bool rounds = false) {
    ascsim::call("shift_right", ascsim::Unary{mask, repeats, SETS_MASK, strides}, dst, src, places, rounds);
}

ASCSIM_SPELT_TWICE(ShiftLeft)
ASCSIM_SPELT_TWICE(ShiftRight)

template <class T, class U, bool SETS_MASK = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<U> places, ascsim::Mask mask,
                int64_t repeats, const UnaryRepeatParams& strides, bool rounds) {
    ShiftRight<T, SETS_MASK>(dst, src, places, mask, repeats, strides, rounds);
}

template <bool SETS_MASK>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                ascsim::Mask mask, int64_t repeats, const BinaryRepeatParams& strides) {
    AddDeqRelu<half, int32_t, SETS_MASK>(dst, src0, src1, mask, repeats, strides);
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, ascsim::Given<T> scalar, int64_t count) {
    ascsim::call("duplicate", ascsim::Counted{count}, dst, ascsim::Scalar<T>{scalar});
}

template <class T, bool SETS_MASK = true>
void Duplicate(const LocalTensor<T>& dst, ascsim::Given<T> scalar, ascsim::Mask mask, int64_t repeats,
               int64_t blockStride, int64_t repeatStride) {
    const int64_t strides[] = {blockStride, 0, repeatStride, 0};
    ascsim::call("duplicate", ascsim::Repeated<int64_t[4]>{mask, repeats, SETS_MASK, strides}, dst,
                 ascsim::Scalar<T>{scalar});
}

template <class T, bool SETS_MASK = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Mask mask, int64_t repeats,
          const CopyRepeatParams& strides) {
    ascsim::call("copy", ascsim::Repeated<CopyRepeatParams>{mask, repeats, SETS_MASK, strides}, dst, src);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, ascsim::Given<T> first, int64_t count) {
    ascsim::call("create_vec_index", dst, ascsim::Scalar<T>{first}, count, nullptr, 1, 8);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, ascsim::Given<T> first, ascsim::Mask mask, int64_t repeats,
                    int64_t blockStride, int64_t repeatStride) {
    ascsim::call("create_vec_index", dst, ascsim::Scalar<T>{first}, mask, repeats, blockStride, repeatStride);
}

}  // namespace AscendC
