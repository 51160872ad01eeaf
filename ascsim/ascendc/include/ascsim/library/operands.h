// How the routines along rows and axes pass their operands.
#pragma once

#include "ascsim/library/row_terms.h"
#include "ascsim/tensors.h"

namespace ascsim {

// Some arguments, as one. It refers to them, and so lasts only for the call that it is written in.
template <class Put>
struct Group {
    Put put;
    void put_into(Message& message) const { put(message); }
};
template <class Put>
Group(Put) -> Group<Put>;

template <class... Fields>
auto group(const Fields&... fields) {
    return Group{[&](Message& message) { message.record(fields...); }};
}

// An argument that may be left out, and is then not looked at: a tensor may have no memory.
template <class Argument>
auto only_if(bool is_given, const Argument& argument) {
    return Group{[is_given, &argument](Message& message) { is_given ? message.put(argument) : message.put(nullptr); }};
}

struct GivenScratch {
    const AscendC::LocalTensor<uint8_t>* tensor = nullptr;

    void put_into(Message& message) const {
        tensor ? message.record(*tensor, tensor->GetLength()) : message.record(nullptr, 0);
    }
};

struct Axes {
    const uint32_t* sizes;
    uint32_t count;

    void put_into(Message& message) const {
        message.mark('(');
        for (uint32_t axis = 0; axis < count && axis < MOST; ++axis) message.put(sizes[axis]);
        message.mark(')');
    }

    static constexpr uint32_t MOST = 9;
};

}  // namespace ascsim

// OVERLOADS gets the scratch to send, and then its parameter with a comma, or nothing.
#define ASCSIM_WITH_AND_WITHOUT_SCRATCH(OVERLOADS)                                                      \
    OVERLOADS(::ascsim::GivenScratch{&scratch}, [[maybe_unused]] const LocalTensor<uint8_t>& scratch, ) \
    OVERLOADS(::ascsim::GivenScratch{}, )
