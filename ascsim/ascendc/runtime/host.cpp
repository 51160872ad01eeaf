// Linked to a whole program: its calls of the ACL runtime and its launches go to Python.
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "channel.h"

extern "C" void* __libc_stack_end;

namespace ascsim {

Launch launch;

namespace {

// The kernel whose `<<<>>>` is being evaluated.
thread_local struct {
    const Entry* entry;
    char arguments[1 << 16];
    size_t bytes;
} pending;

void report_host_crash(int signal, siginfo_t* info, void* context) {
    fflush(stdout);
    report_crash(signal, info, context);
}

[[gnu::constructor(101)]] void connect() {
    const char* socket = getenv("ASCSIM_SOCKET");
    if (!socket) _exit(1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    channel.socket = atoi(socket);
    fcntl(channel.socket, F_SETFD, FD_CLOEXEC);
    stack_top = reinterpret_cast<uintptr_t>(__libc_stack_end);
    on_crash(report_host_crash);
}

bool is_busy = false;  // the program may have threads

}  // namespace

uint64_t host_call(const Request& request) noexcept {
    while (__atomic_test_and_set(&is_busy, __ATOMIC_ACQUIRE)) usleep(100);
    fflush(nullptr);  // so that what a kernel prints comes in its place
    const char* identity = request.is_launch ? pending.entry->identity : "";
    const void* sent = request.is_launch ? pending.arguments : request.sent;
    const size_t bytes = request.is_launch ? pending.bytes : request.sent_bytes;
    const char* const texts[] = {request.name, request.file, identity};
    size_t text_bytes = 0;
    for (const char* text : texts) text_bytes += strlen(text) + 1;
    channel.begin(Frame::HOST, sizeof request.numbers + 8 + text_bytes);
    channel.add(request.numbers, sizeof request.numbers);
    channel.add(&bytes, 8);
    for (const char* text : texts) channel.add(text, strlen(text) + 1);
    channel.add(sent, bytes);
    uint64_t answer[2];  // a value, and the bytes that follow
    channel.receive(answer, sizeof answer);
    channel.receive(request.received, answer[1]);
    __atomic_clear(&is_busy, __ATOMIC_RELEASE);
    return answer[0];
}

void kernel_called(const Entry& entry, const char* arguments, size_t bytes) noexcept {
    pending.entry = &entry;
    memcpy(pending.arguments, arguments, pending.bytes = bytes);
}

void only_for_cores() noexcept { send_fault(Fault::DEVICE_CALL); }
Reply send(const Message&, bool) noexcept { send_fault(Fault::DEVICE_CALL); }
bool fetch(const void*, size_t, void*) noexcept { send_fault(Fault::DEVICE_CALL); }
uint64_t value_of(Reply, const void*, size_t) noexcept { send_fault(Fault::DEVICE_CALL); }

}  // namespace ascsim

extern "C" void __wrap_abort() {
    fflush(stdout);
    ascsim::send_fault(ascsim::Fault::ABORT);
}
