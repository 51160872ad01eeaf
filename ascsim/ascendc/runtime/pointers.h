// Loads and stores through __gm__ and __ubuf__ pointers, which become get_value and set_value.
//
// Kernels are compiled for the thread sanitizer, whose hooks run before each access, and are linked to these in place
// of its library. Such a pointer leads to unmapped memory. Before a load, the bytes are put there. After a store, which
// is at the next hook or call, they are collected.
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ascsim/wire.h"

extern "C" void* __real_memmove(void* dst, const void* src, size_t bytes);
extern "C" void* __real_memset(void* dst, int byte, size_t bytes);

namespace ascsim {

inline bool is_on_device(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer) - ON_CHIP_WINDOW < WINDOWS_END - ON_CHIP_WINDOW;
}

class Pointers {
public:
    void read(char* at, size_t bytes) {
        // For a whole struct, g++ announces the store before the load, so a store that is not seen yet may still come.
        const bool may_come = is_fresh_ && !has_changed() && (at + bytes <= stored_ || stored_ + bytes_ <= at);
        if (!may_come) settle();
        is_fresh_ = false;
        char* const waiting = stored_;
        stored_ = nullptr;
        map(at, bytes);
        for_pieces(at, bytes,
                   [](char* piece, auto zero) { *reinterpret_cast<decltype(zero)*>(piece) = load(piece, zero); });
        stored_ = waiting;
    }

    void write(char* at, size_t bytes) {
        settle();
        map(at, bytes);
#if !defined(__clang__)
        if (launch.values && bytes <= sizeof before_ && fetch(at, bytes, before_)) {
            __real_memmove(at, before_, bytes);
            is_fresh_ = true;
        }
#endif
        stored_ = at;
        bytes_ = bytes;
    }

    void settle() {
        char* const at = stored_;
        stored_ = nullptr;
        is_fresh_ = false;
        if (!at) return;
        // The stack is that of whatever came next, so Python is told the one of the store.
        is_late = true;
        for_pieces(at, bytes_, [](char* piece, auto zero) { store(piece, *reinterpret_cast<decltype(zero)*>(piece)); });
        is_late = false;
    }

    bool is_late = false;

private:
    template <class Visit>
    static void for_pieces(char* at, size_t bytes, Visit visit) {
        for (size_t size; bytes; at += size, bytes -= size) {
            size = bytes >= 8 ? 8 : bytes >= 4 ? 4 : bytes >= 2 ? 2 : 1;
            if (size == 8) visit(at, uint64_t{});
            if (size == 4) visit(at, uint32_t{});
            if (size == 2) visit(at, uint16_t{});
            if (size == 1) visit(at, uint8_t{});
        }
    }

    template <class T>
    static T load(char* at, T) {
        return is_in_gm(at) ? read_global<T>({at, dtype_of<T>}) : read_local<T>(local_at(at, dtype_of<T>));
    }

    template <class T>
    static void store(char* at, T value) {
        if (is_in_gm(at)) return call("set_value", Global{at, dtype_of<T>}, Scalar<T>{value});
        call("set_value", local_at(at, dtype_of<T>), Scalar<T>{value});
    }

    bool has_changed() const { return __builtin_memcmp(stored_, before_, bytes_) != 0; }

    // Pages stay until many are mapped, so an access that no hook announced mostly faults, and is not lost.
    void map(char* at, size_t bytes) {
        const uintptr_t page = getpagesize(), first = reinterpret_cast<uintptr_t>(at);
        for (uintptr_t start = first / page * page; start < first + bytes; start += page) {
            if (is_mapped(start)) continue;
            uintptr_t& oldest = mapped_[next_++ % MOST_PAGES];
            if (oldest) munmap(reinterpret_cast<void*>(oldest), page);
            mmap(reinterpret_cast<void*>(oldest = start), page, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        }
    }

    bool is_mapped(uintptr_t start) const {
        for (size_t age = 1; age <= MOST_PAGES / 2; ++age) {  // an older one could go while it is in use
            if (mapped_[(next_ - age) % MOST_PAGES] == start) return true;
        }
        for (uintptr_t& each : mapped_) each = each == start ? 0 : each;
        return false;
    }

    static constexpr size_t MOST_PAGES = 128;
    mutable uintptr_t mapped_[MOST_PAGES] = {};
    size_t next_ = 0, bytes_ = 0;
    char* stored_ = nullptr;
    char before_[4096] = {};
    bool is_fresh_ = false;  // the last hook announced the store
};

inline Pointers pointers;

}  // namespace ascsim
