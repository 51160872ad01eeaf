// How a call travels to the recorder: as a name, a letter for each argument, and words. wire.py reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascsim/numbers.h"

namespace ascsim {

// What a core is told as it starts.
struct Launch {
    uint64_t entry, argument_bytes, values, stand_in, quotient, state;
    uint8_t* system_workspace;
    uint64_t static_shift, number;
    int64_t block, blocks, sub_block, sub_blocks;
};
extern Launch launch;

struct Reply {
    uint64_t value, more;
};

// A place in an on-chip memory. A low `buffer` is a TPosition, for an address that came with no buffer.
struct Local {
    uint32_t buffer, address;
    DType dtype;
};

struct Global {
    const void* pointer;
    DType dtype;
    uint8_t bypasses = 0;  // as a CacheRwMode
};

// An operand that can differ without changing the instruction. A call has at most one, and at most one Global.
template <class T>
struct Scalar {
    T value;
};

struct Text {
    const char* text;
};

struct Message {
    const char *name, *text = "";
    uint64_t address = 0, scalar = 0;
    bool has_address = false;
    int count = 0, kind_count = 0;
    uint64_t words[88];
    char kinds[128];

    void mark(char kind) { kinds[kind_count++] = kind; }
    void word(char kind, uint64_t value) {
        mark(kind);
        words[count++] = value;
    }

    void put(std::nullptr_t) { mark('n'); }
    void put(Text given) {
        mark('t');
        text = given.text;
    }
    void put(Local at) { word('L', uint64_t(at.dtype) << 56 | uint64_t(at.buffer) << 32 | at.address); }
    void put(Global at) {
        address = reinterpret_cast<uint64_t>(at.pointer);
        has_address = true;
        word('G', uint64_t(at.dtype) << 56 | uint64_t(at.bypasses) << 48 | address / GM_SLOT_BYTES);
    }

    template <class T>
    void put(Scalar<T> given) {
        mark(is_float<T> ? 'D' : std::is_unsigned_v<T> ? 'U' : 'I');
        scalar = word_of(given.value);
    }

    template <class T, size_t COUNT>
    void put(const T (&items)[COUNT]) {
        mark('(');
        for (const T& item : items) put(item);
        mark(')');
    }

    template <class T>
    void put(const T& value) {
        if constexpr (std::is_class_v<T> && dtype_of<T> == DType::none) {
            value.put_into(*this);
        } else {
            word(is_float<T> ? 'd' : std::is_same_v<T, bool> ? 'b' : std::is_unsigned_v<T> ? 'u' : 'i', word_of(value));
        }
    }

    template <class... Fields>
    void record(const Fields&... fields) {
        mark('(');
        (put(fields), ...);
        mark(')');
    }

    template <class T>
    static uint64_t word_of(T value) {
        if constexpr (is_float<T>) {
            return bit_cast<uint64_t>(static_cast<double>(value));
        } else if constexpr (std::is_class_v<T> && !std::is_same_v<T, Int4>) {
            return value.storage;
        } else {
            return static_cast<uint64_t>(value);
        }
    }
};

// Compilers crash on a template that reads a config at run time, if that config is a static local. These get round it.
template <auto VALUE>
inline constexpr auto constant = VALUE;
template <class Config, auto... FIELDS>
inline constexpr Config config = {FIELDS...};

// A call of the ACL runtime, or a launch.
struct Request {
    const char* name;
    uint64_t numbers[4] = {};
    const void* sent = "";
    size_t sent_bytes = 0;
    void* received = nullptr;
    const char* file = "";
    bool is_launch = false;
};

// runtime/ defines these.
Reply send(const Message& message, bool waits) noexcept;
bool fetch(const void* address, size_t bytes, void* into) noexcept;  // it issues nothing; false if they are unknown
uint64_t value_of(Reply reply, const void* address, size_t bytes) noexcept;
uint64_t host_call(const Request& request) noexcept;

template <class... Arguments>
[[gnu::noinline]] Reply post(bool waits, const char* name, const Arguments&... arguments) {
    Message message;
    message.name = name;
    (message.put(arguments), ...);
    return send(message, waits);
}

template <class... Arguments>
void call(const char* name, const Arguments&... arguments) {
    post(false, name, arguments...);
}

template <class... Arguments>
Reply ask(const char* name, const Arguments&... arguments) {
    return post(true, name, arguments...);
}

// For a result that a timing-only run may not know.
template <class T, class... Arguments>
T ask_value(const char* name, const Arguments&... arguments) {
    return from_bits<T>(value_of(ask(name, arguments...), nullptr, sizeof(T)));
}

template <class T>
T read_local(Local element) {
    return ask_value<T>("read_local", element);
}

template <class T>
T read_global(Global element) {
    return from_bits<T>(value_of(ask("read_gm", element), element.pointer, sizeof(T)));
}

inline bool is_in_gm(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer) - GM_WINDOW < WINDOWS_END - GM_WINDOW;
}

// Where an array that the kernel defines in GM lies there. operators/static_data.py says how it got there.
template <class T>
T* in_gm(T* pointer) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    return address && address <= UINT32_MAX ? reinterpret_cast<T*>(address + launch.static_shift) : pointer;
}

// A pointer into the chip has its buffer above its true address. One with no buffer is taken to be at `position`.
inline Local local_at(const void* pointer, DType dtype, uint32_t position = UB_POSITION) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer), within = address - ON_CHIP_WINDOW;
    const uint32_t buffer = within < GM_WINDOW - ON_CHIP_WINDOW ? within >> 32 : 0;
    return {buffer ? buffer : position, uint32_t(address), dtype};
}

}  // namespace ascsim
