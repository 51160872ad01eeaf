// The control register. Of its bits, only the one that chooses between saturation and infinity can be changed.
#pragma once

#include "ascsim/traits.h"

namespace ascsim {

constexpr int OVERFLOW_BIT = 48;

inline bool gives_infinity() { return ask("gives_infinity").value; }

}  // namespace ascsim

constexpr uint64_t sbitset0(uint64_t word, int64_t bit) { return word & ~(uint64_t(1) << bit); }
constexpr uint64_t sbitset1(uint64_t word, int64_t bit) { return word | uint64_t(1) << bit; }

inline int64_t get_ctrl() { return int64_t(ascsim::gives_infinity()) << ascsim::OVERFLOW_BIT; }

inline void set_ctrl(uint64_t word) {
    if (sbitset0(word, ascsim::OVERFLOW_BIT)) ascsim::call("lacks", ascsim::Text{"any bit of CTRL but 48"});
    ascsim::call("give_infinity", word != 0);
}

namespace AscendC {

enum class SaturationMode : uint8_t { FLOAT, FLOAT8, INT, CAST };

template <int8_t FIRST, int8_t LAST>
int64_t GetCtrlSpr() {
    if (FIRST != ascsim::OVERFLOW_BIT || LAST != FIRST) ascsim::call("lacks", ascsim::Text{"any bit of CTRL but 48"});
    return ascsim::gives_infinity();
}

template <int8_t FIRST, int8_t LAST>
void SetCtrlSpr(int64_t value) {
    if (FIRST != ascsim::OVERFLOW_BIT || LAST != FIRST) ascsim::call("lacks", ascsim::Text{"any bit of CTRL but 48"});
    ascsim::call("give_infinity", value != 0);
}

template <int8_t FIRST, int8_t LAST>
void ResetCtrlSpr() {
    SetCtrlSpr<FIRST, LAST>(0);
}

template <SaturationMode MODE>
void SetSaturationFlag(bool saturates) {
    static_assert(MODE == SaturationMode::FLOAT, "ascsim has only SaturationMode::FLOAT");
    ascsim::call("give_infinity", !saturates);
}

template <SaturationMode MODE>
bool GetSaturationFlag() {
    static_assert(MODE == SaturationMode::FLOAT, "ascsim has only SaturationMode::FLOAT");
    return !ascsim::gives_infinity();
}

}  // namespace AscendC
