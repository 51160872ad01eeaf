// What each call did the last time that a core made it in the same state. All cores of a launch share one, in turn.
#pragma once

#include <stdint.h>

#include "ascsim/wire.h"

namespace ascsim {

// 128 bits stand for the whole call, so that no key need be stored.
struct Digest {
    uint64_t low = 0x243f6a8885a308d3, high = 0x13198a2e03707344;

    void add(const uint64_t* words, int count) {
        for (int i = 0; i < count; ++i) {
            low = fold(low ^ words[i], 0x9e3779b97f4a7c15);
            high = fold(high + words[i], 0xd1b54a32d192ed03);
        }
    }

    static uint64_t fold(uint64_t word, uint64_t factor) {
        const __uint128_t product = static_cast<__uint128_t>(word) * factor;
        return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    }
};

struct Answer {
    int64_t take;  // Python's number for what the call issued, 0 with values, or -1 if it must be asked each time
    uint64_t state;
    Reply reply;
};

class Memo {
public:
    const Answer* find(const Digest& key) const {
        for (uint32_t place = key.low % PLACES; index_[place]; place = (place + 1) % PLACES) {
            const Entry& entry = entries_[index_[place] - 1];
            if (entry.key.low == key.low && entry.key.high == key.high) return &entry.answer;
        }
        return nullptr;
    }

    // Python numbers no more than MOST_TAKES.
    void keep(const Digest& key, const Answer& answer) {
        uint32_t place = key.low % PLACES;
        while (index_[place]) place = (place + 1) % PLACES;
        entries_[count_] = {key, answer};
        index_[place] = ++count_;
    }

private:
    static constexpr uint32_t PLACES = 2 * MOST_TAKES;
    struct Entry {
        Digest key;
        Answer answer;
    };

    uint32_t count_, index_[PLACES];
    Entry entries_[MOST_TAKES];
};

}  // namespace ascsim
