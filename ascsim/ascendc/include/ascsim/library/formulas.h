// The routines that work lane by lane. Those with the usual overloads are generated from library/formulas/.
#pragma once

#include "ascsim/library/formula_configs.h"
#include "ascsim/vector.h"

namespace ascsim {

// The tensor that a routine was given, if any. Where none is needed, kernels pass one that has no memory.
struct Scratch {
    const AscendC::LocalTensor<uint8_t>* tensor = nullptr;

    void put_into(Message& message) const {
        if (!tensor) return message.put(nullptr);
        tensor->GetLength() ? message.record(*tensor, tensor->GetLength()) : message.record(nullptr, 0);
    }
};

struct Options {
    bool reuses_source, high_precision = false, high_performance = false;
    int variant = 0;

    void put_into(Message& message) const { message.record(reuses_source, high_precision, high_performance, variant); }
};

template <class... Operands>
void formula(const char* name, Options options, Scratch scratch, uint32_t count, const Operands&... operands) {
    call("formula", Text{name}, options, scratch, count, operands...);
}

}  // namespace ascsim

#define ASCSIM_ITEMS(...) __VA_ARGS__

// A kind is the template's parameters, and the Options that they make.
#define ASCSIM_PLAIN_HEAD(Name) class T, bool REUSES_SOURCE = false
#define ASCSIM_PLAIN_OPTIONS {REUSES_SOURCE}
#define ASCSIM_GELU_HEAD(Name) class T, bool HIGH_PRECISION = false, bool HIGH_PERFORMANCE = false
#define ASCSIM_GELU_OPTIONS {false, HIGH_PRECISION, HIGH_PERFORMANCE}
#define ASCSIM_SERIES_HEAD(Name) class T, uint8_t TERMS, bool REUSES_SOURCE = false
#define ASCSIM_SERIES_OPTIONS {REUSES_SOURCE, false, false, TERMS}
#if ASCSIM_ARCH == 3510
#define ASCSIM_CONFIGURED_HEAD(Name) \
    class T, bool REUSES_SOURCE = false, const Name##Config &CONFIG = default##Name##Config
#define ASCSIM_CONFIGURED_OPTIONS {REUSES_SOURCE, false, false, ascsim::constant<int(CONFIG.algo)>}
#else
#define ASCSIM_CONFIGURED_HEAD ASCSIM_PLAIN_HEAD
#define ASCSIM_CONFIGURED_OPTIONS ASCSIM_PLAIN_OPTIONS
#endif

// One overload. The arguments of ascsim::formula that follow its options come last.
#define ASCSIM_OVERLOAD(Name, KIND, PARAMETERS, ...)                  \
    template <ASCSIM_##KIND##_HEAD(Name)>                             \
    void Name(const LocalTensor<T>& dst, ASCSIM_ITEMS PARAMETERS) {   \
        ascsim::formula(#Name, ASCSIM_##KIND##_OPTIONS, __VA_ARGS__); \
    }

#define ASCSIM_SOURCE const LocalTensor<T>& src
#define ASCSIM_SOURCES const LocalTensor<T>&src, const LocalTensor<T>&other
#define ASCSIM_SCRATCH const LocalTensor<uint8_t>& scratch

#define ASCSIM_WITH_COUNT(Name, KIND, PARAMETERS, ...)                                                             \
    ASCSIM_OVERLOAD(Name, KIND, (ASCSIM_ITEMS PARAMETERS, uint32_t count), {}, count, dst, __VA_ARGS__)            \
    ASCSIM_OVERLOAD(Name, KIND, (ASCSIM_ITEMS PARAMETERS, ASCSIM_SCRATCH, uint32_t count), {&scratch}, count, dst, \
                    __VA_ARGS__)

#define ASCSIM_ALL_FOUR(Name, KIND, PARAMETERS, ...)                             \
    ASCSIM_WITH_COUNT(Name, KIND, PARAMETERS, __VA_ARGS__)                       \
    ASCSIM_OVERLOAD(Name, KIND, PARAMETERS, {}, src.GetSize(), dst, __VA_ARGS__) \
    ASCSIM_OVERLOAD(Name, KIND, (ASCSIM_ITEMS PARAMETERS, ASCSIM_SCRATCH), {&scratch}, src.GetSize(), dst, __VA_ARGS__)

#define ASCSIM_FORMULA_UNARY(Name) ASCSIM_ALL_FOUR(Name, PLAIN, (ASCSIM_SOURCE), src)
#define ASCSIM_FORMULA_CONFIGURED(Name) ASCSIM_ALL_FOUR(Name, CONFIGURED, (ASCSIM_SOURCE), src)
#define ASCSIM_FORMULA_COUNTED(Name) ASCSIM_WITH_COUNT(Name, PLAIN, (ASCSIM_SOURCE), src)
#define ASCSIM_FORMULA_BINARY(Name) ASCSIM_ALL_FOUR(Name, PLAIN, (ASCSIM_SOURCES), src, other)
#define ASCSIM_FORMULA_GELU(Name) ASCSIM_WITH_COUNT(Name, GELU, (ASCSIM_SOURCE), src)

#define ASCSIM_LOGARITHM(Name)                                                         \
    ASCSIM_OVERLOAD(Name, PLAIN, (ASCSIM_SOURCE, uint32_t count), {}, count, dst, src) \
    ASCSIM_OVERLOAD(Name, PLAIN, (ASCSIM_SOURCE), {}, src.GetSize(), dst, src)

#define ASCSIM_CLAMP(Name)                                                                                            \
    ASCSIM_OVERLOAD(Name, PLAIN, (ASCSIM_SOURCE, ascsim::Given<T> bound, uint32_t count), {}, count, dst, src,        \
                    ascsim::Scalar<T>{bound})                                                                         \
    ASCSIM_OVERLOAD(Name, PLAIN, (ASCSIM_SOURCE, ASCSIM_SCRATCH, ascsim::Given<T> bound, uint32_t count), {&scratch}, \
                    count, dst, src, ascsim::Scalar<T>{bound})

namespace AscendC {

#include "ascsim/generated/formulas.h"

ASCSIM_LOGARITHM(Log)
ASCSIM_LOGARITHM(Log10)
ASCSIM_CLAMP(ClampMax)
ASCSIM_CLAMP(ClampMin)
ASCSIM_WITH_COUNT(Exp, SERIES, (ASCSIM_SOURCE), src)
ASCSIM_OVERLOAD(Silu, PLAIN, (ASCSIM_SOURCE, uint32_t count), {}, count, dst, src)
ASCSIM_OVERLOAD(Swish, PLAIN, (ASCSIM_SOURCE, uint32_t count, ascsim::Given<T> beta), {}, count, dst, src,
                ascsim::Scalar<T>{beta})
ASCSIM_ALL_FOUR(SwiGLU, PLAIN, (ASCSIM_SOURCES, float beta), src, other, ascsim::Scalar<float>{beta})
ASCSIM_ALL_FOUR(Fmod, CONFIGURED, (ASCSIM_SOURCES), src, other)
ASCSIM_ALL_FOUR(Power, CONFIGURED, (ASCSIM_SOURCES), src, other)
ASCSIM_ALL_FOUR(Power, CONFIGURED, (ASCSIM_SOURCE, const ascsim::Given<T>& exponent), src, ascsim::Scalar<T>{exponent})
ASCSIM_ALL_FOUR(Power, CONFIGURED, (const ascsim::Given<T>& base, ASCSIM_SOURCE), ascsim::Scalar<T>{base}, src)

template <class T, class U, bool REUSES_SOURCE = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascsim::Given<U> factor, ASCSIM_SCRATCH,
          uint32_t count) {
    ascsim::formula("Axpy", {REUSES_SOURCE}, {&scratch}, count, dst, src, ascsim::Scalar<U>{factor});
}

}  // namespace AscendC
