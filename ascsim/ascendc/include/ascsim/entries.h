// Kernels. dialect.py moves the body of each __global__ function into a local struct, and leaves a call of `enter`.
#pragma once

#include <utility>

#include "ascsim/wire.h"

namespace ascsim {

struct Parameter {
    char kind;  // 'p' for a pointer, 'n' for a number, 's' for a struct, and 0 after the last
    DType dtype;
    int bytes;
};

struct Entry {
    const char *identity, *names;
    int kernel_type;  // a KernelMetaType, or -1
    const Parameter* parameters;
    void (*run)(const char* arguments);
    const Entry* next;
};

inline const Entry *entries = nullptr, *chosen = nullptr;

void kernel_called(const Entry& entry, const char* arguments, size_t bytes) noexcept;

template <class T>
constexpr Parameter parameter_of() {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        using Element = std::remove_cv_t<std::remove_pointer_t<T>>;
        return {'p', dtype_of<Element>, sizeof(T)};
    } else if constexpr (std::is_enum_v<T>) {
        return parameter_of<std::underlying_type_t<T>>();
    } else {
        return {dtype_of<T> == DType::none ? 's' : 'n', dtype_of<T>, sizeof(T)};
    }
}

// Arguments travel as their bytes, each from a multiple of 8.
template <class... Types>
struct Packing {
    static constexpr size_t offset(size_t place) {
        constexpr size_t sizes[] = {sizeof(Types)..., 0};
        size_t total = 0;
        for (size_t i = 0; i < place; ++i) total += (sizes[i] + 7) / 8 * 8;
        return total;
    }
    static constexpr size_t BYTES = offset(sizeof...(Types));
    static_assert(BYTES <= 1 << 16, "the arguments of a kernel take at most 65,536 bytes");

    template <class Function, size_t... PLACES>
    static void apply(Function function, [[maybe_unused]] const char* bytes, std::index_sequence<PLACES...>) {
        function(*reinterpret_cast<Types*>(const_cast<char*>(bytes) + offset(PLACES))...);
    }
};

template <class Kernel, class... Types>
struct Registered {
    static void run(const char* bytes) {
        Packing<Types...>::apply(Kernel::ascsim_run, bytes, std::index_sequence_for<Types...>());
    }

    static constexpr Parameter parameters[] = {parameter_of<Types>()..., {}};
    static inline Entry entry = {
        Kernel::ascsim_identity(), Kernel::ascsim_names(), Kernel::ascsim_type(), parameters, run, nullptr};
    static inline const bool is_listed = (entry.next = entries, entries = &entry);
};

template <class Kernel, class... Types>
void enter(Types... arguments) {
    using Own = Registered<Kernel, Types...>;
    alignas(16) char bytes[Packing<Types...>::BYTES + 1] = {};
    [[maybe_unused]] size_t place = 0;
    (__builtin_memcpy(bytes + Packing<Types...>::offset(place++), &arguments, sizeof(Types)), ...);
    static_cast<void>(Own::is_listed);
    kernel_called(Own::entry, bytes, Packing<Types...>::BYTES);
}

// `kernel<<<blocks, ...>>>(arguments)` becomes `kernel(arguments), start(blocks, ...)`.
template <class... Rest>
void start(uint32_t blocks, const Rest&...) {
    Request request = {"launch", {blocks}};
    request.is_launch = true;
    host_call(request);
}

// For ACLRT_LAUNCH_KERNEL, where the caller does not see the kernel. Each argument goes with its own type, and a struct
// is passed by a pointer to it.
template <class... Types>
uint32_t start_by_name(const char* kernel, uint32_t blocks, Types... arguments) {
    static thread_local char bytes[1 << 17];
    size_t used = 0;
    const auto add = [&used](const auto& value) {
        const Parameter type = parameter_of<std::decay_t<decltype(value)>>();
        __builtin_memcpy(bytes + used, &type, sizeof type);
        __builtin_memcpy(bytes + used + sizeof type, &value, sizeof value);
        used += sizeof type + sizeof value;
    };
    [[maybe_unused]] const auto add_argument = [&add](auto argument) {
        using Pointee = std::remove_pointer_t<decltype(argument)>;
        if constexpr (std::is_pointer_v<decltype(argument)> && std::is_class_v<Pointee>) {
            if (argument && !is_in_gm(argument)) return add(*argument);
        }
        add(argument);
    };
    (add_argument(arguments), ...);
    return host_call({"launch_by_name", {blocks}, bytes, used, nullptr, kernel});
}

// Instantiates a template, and marks it as the kernel that was asked for.
template <class... Types>
bool choose(void (*kernel)(Types...)) {
    using Own = Packing<std::decay_t<Types>...>;
    alignas(16) static const char zeros[Own::BYTES + 1] = {};
    Own::apply(kernel, zeros, std::index_sequence_for<Types...>());
    return true;
}

template <class Function>
struct Unnamed;
template <class T>
struct Unnamed<void(T)> {
    using Type = std::decay_t<T>;
};

// Stands for a parameter that has no name, and so no use.
template <class Function>
typename Unnamed<Function>::Type unnamed() {
    return {};
}

[[noreturn]] void only_for_cores() noexcept;

constexpr void task_type(bool, int) {}  // dialect.py reads its arguments

}  // namespace ascsim

// The vendor's build makes one such function for each kernel. Here the header aclrtlaunch_NAME.h is generated too.
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#define ASCSIM_LAUNCHER(kernel)                                                              \
    template <class... Types>                                                                \
    uint32_t aclrtlaunch_##kernel(uint32_t blocks, void* /* stream */, Types... arguments) { \
        return ascsim::start_by_name(#kernel, blocks, arguments...);                         \
    }
