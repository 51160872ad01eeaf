// The library's tiling records. Each lists its fields once, as `#define FIELDS(F) F(int32_t, M) F(int32_t, N)`.
#pragma once

#include "ascsim/wire.h"

#define ASCSIM_FIELD_DECLARED(Type, name) Type name = 0;
#define ASCSIM_FIELD_SENT(Type, name) message.put(name);
#define ASCSIM_FIELD_LOADED(Type, name) name = ::ascsim::from_number<Type>(*numbers++);
#define ASCSIM_FIELD_SET(Type, name) set_##name(::ascsim::from_number<Type>(*numbers++));

// The plain struct, for kernels and for hosts.
#define ASCSIM_TILING_RECORD(Name, FIELDS)                                       \
    namespace AscendC::tiling {                                                  \
    struct alignas(8) Name {                                                     \
        FIELDS(ASCSIM_FIELD_DECLARED)                                            \
        void put_into(::ascsim::Message& message) const {                        \
            message.mark('(');                                                   \
            FIELDS(ASCSIM_FIELD_SENT)                                            \
            message.mark(')');                                                   \
        }                                                                        \
        void ascsim_load(const int64_t* numbers) { FIELDS(ASCSIM_FIELD_LOADED) } \
    };                                                                           \
    }                                                                            \
    using AscendC::tiling::Name;

// The class with getters and setters. It needs register/tilingdata_base.h.
#define ASCSIM_HOST_TILING_RECORD(Name, FIELDS)                                            \
    namespace optiling {                                                                   \
    BEGIN_TILING_DATA_DEF(Name)                                                            \
    FIELDS(TILING_DATA_FIELD_DEF)                                                          \
    bool ascsim_is_of_library() const override { return true; }                            \
    void ascsim_load(const int64_t* numbers){FIELDS(ASCSIM_FIELD_SET)} END_TILING_DATA_DEF \
    }

namespace ascsim {

// A float travels as the bits of a double.
template <class T>
T from_number(int64_t number) {
    return std::is_floating_point_v<T> ? T(bit_cast<double>(number)) : T(number);
}

// Fills either kind of record from a service's answer.
template <class Record, class Numbers>
void load(Record& record, const Numbers& numbers) {
    record.ascsim_load(numbers.data());
}

}  // namespace ascsim
