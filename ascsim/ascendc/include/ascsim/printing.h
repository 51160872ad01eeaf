// printf and assert in a kernel. The text goes to the recorder, which prints it in order.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "ascsim/wire.h"

namespace ascsim {

template <class T>
auto printable(T value) {
    if constexpr (is_float<T>) {
        return static_cast<double>(value);
    } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, Int4>) {
        return static_cast<int64_t>(value);
    } else {
        return value;
    }
}

template <class... Values>
int say(const char* name, const char* format, Values... values) {
    char text[4096];
    const int length = snprintf(text, sizeof text, format, printable(values)..., 0);
    call(name, Text{text});
    return length;
}

template <class... Values>
void assertion_fails(const char* condition, const char* format = "", Values... values) {
    char detail[1024];
    snprintf(detail, sizeof detail, format, printable(values)..., 0);
#if defined(__NPU_ARCH__)
    say("assertion_fails", "%s\n%s", condition, detail);
#else
    fprintf(stderr, "Assertion `%s' failed. %s\n", condition, detail);
#endif
    abort();
}

}  // namespace ascsim

template <class... Values>
int ascsim_printf(const char* format, Values... values) {
    return ascsim::say("print", format, values...);
}

namespace std {
using ::ascsim_printf;
}

namespace AscendC {
using ::ascsim_printf;
using ::printf;
}  // namespace AscendC

#if defined(__NPU_ARCH__)
#define printf(...) ascsim_printf(__VA_ARGS__)
#endif
