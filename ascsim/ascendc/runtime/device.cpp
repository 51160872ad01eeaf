// The process that runs kernels. It forks once for each core, so that each has its own globals and its own crash.
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "channel.h"
#include "divisions.h"
#include "memo.h"
#include "pointers.h"

namespace ascsim {

Launch launch;

namespace {

constexpr size_t PAGE_BYTES = 4096, KNOWN_PAGES = 256, BATCH = 1 << 15, MOST_ARGUMENT_BYTES = 1 << 16;
constexpr uint64_t SAMPLES = 48;

struct KnownPage {
    uintptr_t address;
    char bytes[PAGE_BYTES];
};

struct Shared {
    Memo memo;
    KnownPage known[KNOWN_PAGES];  // of the tensors that a timing-only run can read
};

Shared* shared;
bool is_core = false;
volatile uint64_t calls = 0;
uint64_t stand_ins = 0;
Divisions divisions;
Digest trail;  // of all calls, in a timing-only run

// The calls that the memo has answered since Python last heard.
struct {
    uint32_t takes[BATCH];
    uint64_t addresses[BATCH];
    size_t take_count, address_count;
} hits;

struct Stack {
    uint64_t frames[1 + MOST_FRAMES];
    int depth;

    [[gnu::always_inline]] void take() {
        const uintptr_t frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
        depth = walk(frame, frame, frames);
    }

    void take(Position interrupted) {
        frames[0] = interrupted.at + 1;
        depth = 1 + walk(interrupted.frame, interrupted.floor, frames + 1);
    }
} late_stack;  // of a store or a division that is reported from elsewhere

void send_hits() {
    if (!hits.take_count) return;
    channel.begin(Frame::HITS, 8 + 8 * hits.address_count + 4 * hits.take_count);
    channel.add(&hits.address_count, 8);
    channel.add(hits.addresses, 8 * hits.address_count);
    channel.add(hits.takes, 4 * hits.take_count);
    hits.take_count = hits.address_count = 0;
}

void forward(const Message& message, const Stack& stack, bool waits) {
    const size_t name = strlen(message.name) + 1, text = strlen(message.text);
    const uint64_t head[] = {message.address, message.scalar, uint64_t(stack.depth) | uint64_t(message.count) << 32};
    const size_t words = 8 * (stack.depth + message.count);
    channel.begin(waits ? Frame::ASK : Frame::CALL, sizeof head + words + name + message.kind_count + 1 + text);
    channel.add(head, sizeof head);
    channel.add(stack.frames, 8 * stack.depth);
    channel.add(message.words, 8 * message.count);
    channel.add(message.name, name);
    channel.add(message.kinds, message.kind_count);
    channel.add("", 1);
    channel.add(message.text, text);
}

Digest key_of(const Message& message, const Stack& stack) {
    const uint64_t head[] = {launch.state, reinterpret_cast<uint64_t>(message.name), uint64_t(message.kind_count)};
    Digest key;
    key.add(head, 3);
    key.add(stack.frames, stack.depth);
    key.add(message.words, message.count);
    return key;
}

// With values, Python makes every call. The core only spares itself the wait for an answer that it has had before.
// Between such answers, the digest of the calls since stands for the state.
Reply computed(const Message& message, const Stack& stack, bool waits) {
    const Digest key = key_of(message, stack);
    const Answer* known = waits ? shared->memo.find(key) : nullptr;
    forward(message, stack, waits && !known);
    Answer answer = known ? *known : Answer{-1, 0, {}};
    if (waits && !known) {
        channel.receive(&answer, sizeof answer);
        if (answer.take >= 0) shared->memo.keep(key, answer);
    }
    launch.state = answer.take >= 0 ? answer.state : key.low;
    return answer.reply;
}

Reply memoised(const Message& message, const Stack& stack) {
    const Digest key = key_of(message, stack);
    const uint64_t whole[] = {key.low, message.address, message.scalar};
    trail.add(whole, 3);
    for (const char* letter = message.text; *letter; ++letter) trail.low = trail.low * 31 + *letter;
    Answer answer;
    if (const Answer* known = shared->memo.find(key)) {
        answer = *known;
        hits.takes[hits.take_count++] = answer.take;
        if (message.has_address) hits.addresses[hits.address_count++] = message.address;
        if (hits.take_count == BATCH) send_hits();
    } else {
        send_hits();
        forward(message, stack, true);
        channel.receive(&answer, sizeof answer);
        if (answer.take >= 0) shared->memo.keep(key, answer);
    }
    launch.state = answer.state;
    return answer.reply;
}

uint64_t next_stand_in() {
    const uint64_t turn = stand_ins++, noise = Digest::fold(stand_ins + (launch.number << 32), 0x9e3779b97f4a7c15);
    if (launch.stand_in == RISING) return 1 + turn % 120;
    if (launch.stand_in == FALLING) return 120 - turn % 120;
    return launch.stand_in != VARIED ? launch.stand_in : noise & 1 ? noise >> 1 : noise >> 58;
}

void tick_every(timeval interval) {
    const itimerval timer = {interval, interval};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

// It sends several positions, since one may be on no line, or in a function that has no frame yet.
void watch_for_endless_loops(int, siginfo_t*, void* context) {
    static uint64_t seen = 0, idle_ticks = 0;
    idle_ticks = calls == seen || idle_ticks >= PATIENCE_S ? idle_ticks + 1 : 0;
    seen = calls;
    if (idle_ticks < PATIENCE_S) return;
    send_position(Fault::ENDLESS, 0, position_in(context));
    if (idle_ticks == PATIENCE_S + SAMPLES) _exit(1);
    tick_every({0, 1000});
}

void after_division(int signal, siginfo_t* info, void* context) {
    if (divisions.are_stepped_over()) {
        const Stack of_store = late_stack;  // g++ may have announced one, for this very result
        late_stack.take(position_in(context));
        pointers.is_late = true;
        divisions.announce();
        pointers.is_late = false;
        late_stack = of_store;
    }
    if (!divisions.step_over(static_cast<ucontext_t*>(context)->uc_mcontext)) report_crash(signal, info, context);
}

[[noreturn]] void run_core(int socket, const char* arguments) {
    channel.socket = socket;
    is_core = true;
    stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    on_crash(report_crash);
    on_signal(SIGFPE, after_division);
    on_signal(SIGVTALRM, watch_for_endless_loops);
    tick_every({1, 0});
    const Entry* entry = entries;
    for (uint64_t number = 0; number < launch.entry; ++number) entry = entry->next;
    entry->run(arguments);
    pointers.settle();
    send_hits();
    const uint64_t summary[] = {trail.low, divisions.are_stepped_over()};
    channel.send(Frame::DONE, summary, sizeof summary);
    channel.flush();
    _exit(0);
}

// Python sends one byte for each core, with the socket that the core is to use.
int next_socket() {
    char byte;
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    iovec part = {&byte, 1};
    msghdr message = {};
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    if (recvmsg(STDIN_FILENO, &message, 0) <= 0 || !CMSG_FIRSTHDR(&message)) return -1;
    return *reinterpret_cast<int*>(CMSG_DATA(CMSG_FIRSTHDR(&message)));
}

void serve() {
    void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared = static_cast<Shared*>(memory);
    signal(SIGCHLD, SIG_IGN);
    for (int socket; (socket = next_socket()) >= 0; close(socket)) {
        if (fork() != 0) continue;
        static char arguments[MOST_ARGUMENT_BYTES];
        channel.socket = socket;
        channel.receive(&launch, sizeof launch);
        channel.receive(arguments, launch.argument_bytes);
        run_core(socket, arguments);
    }
}

void describe() {
    for (const Entry* entry = entries; entry; entry = entry->next) {
        dprintf(STDIN_FILENO, "%s\t%s\t%d\t%d\t", entry->identity, entry->names, entry->kernel_type, entry == chosen);
        for (const Parameter* each = entry->parameters; each->kind; ++each) {
            dprintf(STDIN_FILENO, "%c,%d,%d ", each->kind, int(each->dtype), each->bytes);
        }
        dprintf(STDIN_FILENO, "\n");
    }
}

[[gnu::always_inline]] inline void before_load(const void* at, size_t bytes) {
    if (__builtin_expect(is_on_device(at), false)) pointers.read(static_cast<char*>(const_cast<void*>(at)), bytes);
}

[[gnu::noinline]] void announce_store(void* at, size_t bytes) {
    pointers.write(static_cast<char*>(at), bytes);
    late_stack.take();
}

[[gnu::always_inline]] inline void before_store(void* at, size_t bytes) {
    if (__builtin_expect(is_on_device(at), false)) announce_store(at, bytes);
}

void* move(void* dst, const void* src, size_t bytes) {
    if (!is_on_device(dst) && !is_on_device(src)) return __real_memmove(dst, src, bytes);
    for (size_t done = 0, part; done < bytes; done += part) {
        part = bytes - done < PAGE_BYTES ? bytes - done : PAGE_BYTES;
        char piece[PAGE_BYTES];
        before_load(static_cast<const char*>(src) + done, part);
        __real_memmove(piece, static_cast<const char*>(src) + done, part);
        before_store(static_cast<char*>(dst) + done, part);
        __real_memmove(static_cast<char*>(dst) + done, piece, part);
    }
    return dst;
}

void* fill(void* dst, int byte, size_t bytes) {
    before_store(dst, bytes);
    return __real_memset(dst, byte, bytes);
}

}  // namespace

Reply send(const Message& message, bool waits) noexcept {
    if (!is_core) return {};
    if (!pointers.is_late) pointers.settle();
    calls = calls + 1;
    Stack own;
    own.take();
    const Stack& stack = pointers.is_late ? late_stack : own;
    return launch.values ? computed(message, stack, waits) : memoised(message, stack);
}

bool fetch(const void* address, size_t bytes, void* into) noexcept {
    pointers.settle();
    send_hits();
    const uint64_t request[] = {reinterpret_cast<uint64_t>(address), bytes};
    channel.send(Frame::FETCH, request, sizeof request);
    uint64_t is_known;
    channel.receive(&is_known, sizeof is_known);
    if (is_known) channel.receive(into, bytes);
    return is_known;
}

uint64_t value_of(Reply reply, const void* address, size_t bytes) noexcept {
    if (reply.more == uint64_t(Source::COMPUTED)) return reply.value;
    if (reply.more == uint64_t(Source::UNKNOWN)) return next_stand_in();
    uint64_t value = 0;
    for (size_t byte = 0; byte < bytes; ++byte) {
        const uintptr_t at = reinterpret_cast<uintptr_t>(address) + byte, start = at / PAGE_BYTES * PAGE_BYTES;
        KnownPage& page = shared->known[(start / PAGE_BYTES + start / GM_SLOT_BYTES * 37) % KNOWN_PAGES];
        if (page.address != start) fetch(reinterpret_cast<void*>(page.address = start), PAGE_BYTES, page.bytes);
        value |= uint64_t(uint8_t(page.bytes[at - start])) << 8 * byte;
    }
    return value;
}

void kernel_called(const Entry& entry, const char* arguments, size_t) noexcept {
    chosen = &entry;
    if (is_core) entry.run(arguments);
}

uint64_t host_call(const Request&) noexcept { return is_core ? (send_fault(Fault::HOST_CALL), 0) : 0; }

}  // namespace ascsim

#define ASCSIM_HOOKS(bytes)                                                         \
    void __tsan_read##bytes(void* at) { ascsim::before_load(at, bytes); }           \
    void __tsan_unaligned_read##bytes(void* at) { ascsim::before_load(at, bytes); } \
    void __tsan_write##bytes(void* at) { ascsim::before_store(at, bytes); }         \
    void __tsan_unaligned_write##bytes(void* at) { ascsim::before_store(at, bytes); }

extern "C" {
ASCSIM_HOOKS(1)
ASCSIM_HOOKS(2)
ASCSIM_HOOKS(4)
ASCSIM_HOOKS(8)
ASCSIM_HOOKS(16)
void __tsan_read_range(void* at, size_t bytes) { ascsim::before_load(at, bytes); }
void __tsan_write_range(void* at, size_t bytes) { ascsim::before_store(at, bytes); }
void* __tsan_memcpy(void* dst, const void* src, size_t bytes) { return ascsim::move(dst, src, bytes); }
void* __tsan_memmove(void* dst, const void* src, size_t bytes) { return ascsim::move(dst, src, bytes); }
void* __tsan_memset(void* dst, int byte, size_t bytes) { return ascsim::fill(dst, byte, bytes); }
void* __wrap_memcpy(void* dst, const void* src, size_t bytes) { return ascsim::move(dst, src, bytes); }
void* __wrap_memmove(void* dst, const void* src, size_t bytes) { return ascsim::move(dst, src, bytes); }
void* __wrap_memset(void* dst, int byte, size_t bytes) { return ascsim::fill(dst, byte, bytes); }
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}
// g++ hooks the atomics in static locals and in the standard library's reference counts.
uint8_t __tsan_atomic8_load(const uint8_t* at, int) { return *at; }
uint32_t __tsan_atomic32_load(const uint32_t* at, int) { return *at; }
uint64_t __tsan_atomic64_load(const uint64_t* at, int) { return *at; }
uint32_t __tsan_atomic32_fetch_add(uint32_t* at, uint32_t more, int) { return (*at += more) - more; }

void __ubsan_handle_divrem_overflow() { ascsim::divisions.announce(); }
void __ubsan_handle_missing_return() { ascsim::send_fault(ascsim::Fault::NO_RETURN); }
void __wrap_abort() { ascsim::send_fault(ascsim::Fault::ABORT); }
void __wrap_exit() { ascsim::send_fault(ascsim::Fault::ABORT); }
}

// Standard input is a socket to Python. With any argument, it only lists its kernels there.
int main(int argc, char**) {
    argc > 1 ? ascsim::describe() : ascsim::serve();
    _exit(0);
}
