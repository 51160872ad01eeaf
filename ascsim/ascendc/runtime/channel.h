// The socket to Python, and the stack that tells it where a call was made. wire.py is the other end.
#pragma once

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "ascsim/entries.h"

namespace ascsim {

constexpr int MOST_FRAMES = 48, AWAKE_TURNS = 500;

class Channel {
public:
    int socket = -1;

    void begin(Frame frame, size_t bytes) {
        const uint64_t head[] = {static_cast<uint64_t>(frame), bytes};
        add(head, sizeof head);
    }

    void add(const void* data, size_t bytes) {
        if (used_ + bytes > sizeof buffer_) flush();
        if (bytes > sizeof buffer_) return write_all(data, bytes);
        __builtin_memcpy(buffer_ + used_, data, bytes);
        used_ += bytes;
    }

    void send(Frame frame, const void* data, size_t bytes) {
        begin(frame, bytes);
        add(data, bytes);
    }

    void flush() {
        write_all(buffer_, used_);
        used_ = 0;
    }

    void receive(void* data, size_t bytes) {
        flush();
        wait_awake();
        for (char* at = static_cast<char*>(data); bytes;) advance(at, bytes, read(socket, at, bytes));
    }

private:
    // Most answers come sooner than a process can sleep and wake. It yields, so that a busy machine loses little.
    void wait_awake() const {
        pollfd answer = {socket, POLLIN, 0};
        for (int turn = 0; turn < AWAKE_TURNS && poll(&answer, 1, 0) == 0; ++turn) sched_yield();
    }

    void write_all(const void* data, size_t bytes) {
        for (const char* at = static_cast<const char*>(data); bytes;) advance(at, bytes, write(socket, at, bytes));
    }

    template <class Pointer>
    static void advance(Pointer& at, size_t& bytes, ssize_t moved) {
        if (moved < 0 && errno == EFAULT) raise(SIGSEGV);  // the user's pointer is bad
        if (moved < 0 && errno == EINTR) return;
        if (moved <= 0) _exit(1);  // Python has gone
        at += moved;
        bytes -= moved;
    }

    char buffer_[1 << 14] = {};
    size_t used_ = 0;
};

inline Channel channel;
inline uintptr_t stack_top;  // frames at or above it are not the user's

// Return addresses, innermost first. x86-64 and AArch64 lay out their frame records alike.
inline int walk(uintptr_t frame, uintptr_t floor, uint64_t* addresses) {
    int count = 0;
    while (count < MOST_FRAMES && floor <= frame && frame < stack_top && frame % 8 == 0) {
        const uintptr_t* record = reinterpret_cast<const uintptr_t*>(frame);
        addresses[count++] = record[1];
        floor = frame + 1;
        frame = record[0];
    }
    return count;
}

struct Position {
    uintptr_t at, frame, floor;
};

inline Position position_in(void* context) {
    const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    const greg_t* values = registers.gregs;
    return {uintptr_t(values[REG_RIP]), uintptr_t(values[REG_RBP]), uintptr_t(values[REG_RSP])};
#else
    return {registers.pc, registers.regs[29], registers.sp};
#endif
}

inline void send_position(Fault fault, uint64_t address, Position position) {
    uint64_t words[3 + MOST_FRAMES] = {static_cast<uint64_t>(fault), address, position.at + 1};
    channel.send(Frame::FAULT, words, 8 * (3 + walk(position.frame, position.floor, words + 3)));
    channel.flush();
}

[[noreturn]] inline void send_fault(Fault fault, uint64_t address, Position position) {
    send_position(fault, address, position);
    _exit(1);
}

[[noreturn]] [[gnu::noinline]] inline void send_fault(Fault fault) {
    const uintptr_t frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    send_fault(fault, 0, {0, frame, frame});
}

// The handler has a stack of its own, so that it still runs after an endless recursion.
inline void on_signal(int signal, void (*handler)(int, siginfo_t*, void*)) {
    static char spare[1 << 16];
    stack_t stack = {};
    stack.ss_sp = spare;
    stack.ss_size = sizeof spare;
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigaction(signal, &action, nullptr);
}

inline void on_crash(void (*handler)(int, siginfo_t*, void*)) {
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    for (int signal : signals) on_signal(signal, handler);
}

[[noreturn]] inline void report_crash(int signal, siginfo_t* info, void* context) {
    const bool is_access = signal == SIGSEGV || signal == SIGBUS;
    const Fault other = signal == SIGFPE ? Fault::DIVISION : signal == SIGABRT ? Fault::ABORT : Fault::TRAP;
    send_fault(is_access ? Fault::ACCESS : other, reinterpret_cast<uint64_t>(info->si_addr), position_in(context));
}

}  // namespace ascsim
