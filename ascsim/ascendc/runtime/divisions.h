// Division by zero. Libraries count on the chip not to trap, where they never use the result. So the kernel goes on
// with a stand-in, and launch.py tries others to see whether it matters.
#pragma once

#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

#include "ascsim/wire.h"

namespace ascsim {

class Divisions {
public:
    // By clang's sanitizer, or else by the trap.
    void announce() {
        announced_ = announced_ + 1;
        call("divides_by_zero");
    }

    // Gives the instruction that has trapped its result, and moves past it.
    bool step_over([[maybe_unused]] mcontext_t& registers) {
#if defined(__x86_64__)
        const int length = length_of(reinterpret_cast<uint8_t*>(registers.gregs[REG_RIP]));
        if (length == 0) return false;
        registers.gregs[REG_RAX] = registers.gregs[REG_RDX] = launch.quotient;
        registers.gregs[REG_RIP] += length;
        stepped_ = stepped_ + 1;
        return true;
#else
        return false;
#endif
    }

    // If one is not, the compiler or the host has chosen its result.
    bool are_stepped_over() const { return stepped_ == announced_; }

private:
    // Of an x86 div or idiv: prefixes, the opcode, ModRM, and perhaps SIB and a displacement.
    static int length_of(const uint8_t* code) {
        int length = code[0] == 0x66;
        length += (code[length] & 0xF0) == 0x40;
        if ((code[length] & 0xFE) != 0xF6) return 0;
        const int mode = code[length + 1] >> 6, operand = code[length + 1] & 7;
        const bool has_index = mode != 3 && operand == 4;
        const int base = has_index ? code[length + 2] & 7 : operand;
        const int displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
        return length + 2 + has_index + displacement;
    }

    volatile uint64_t announced_ = 0, stepped_ = 0;
};

}  // namespace ascsim
