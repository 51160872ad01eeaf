// A kernel's template arguments, which the host packs into the tiling key. operators/template_keys.py unpacks them.
#pragma once

namespace AscendC {}  // namespace AscendC

#include <cstdint>

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

#if defined(ASCSIM_TILING)

#include <algorithm>
#include <iostream>  // hosts count on the vendor's header to bring it

#include "graph/c_types.h"
#include "toolchain/slog.h"
#include "graph/types.h"

constexpr uint64_t INVALID_TILING_KEY = ~0ULL;

namespace ascsim {

struct KeyPart {
    const char* name;
    int bits;
    std::vector<uint64_t>
        listed;  // as declared, for a number. Its place among them is packed, and anything else itself

    // -1 if it is not declared.
    int64_t place_of(uint64_t value) const {
        const size_t ranges = listed[0] == ASCENDC_TPL_UI_LIST ? 0 : listed[1];
        std::vector<uint64_t> values;
        for (size_t range = 1; range <= ranges; ++range) {
            for (uint64_t each = listed[2 * range]; each <= listed[2 * range + 1]; ++each) values.push_back(each);
        }
        values.insert(values.end(), listed.begin() + (listed[0] == ASCENDC_TPL_UI_LIST ? 1 : 2 + 2 * ranges),
                      listed.end());
        const auto found = std::find(values.begin(), values.end(), value);
        return found == values.end() ? -1 : found - values.begin();
    }
};

inline uint64_t packed_key(const std::vector<KeyPart>& parts, const std::vector<uint64_t>& values, const char* file,
                           int line) {
    uint64_t key = 0;
    for (size_t i = 0, shift = 0; i < parts.size() && i < values.size(); shift += parts[i++].bits) {
        const int64_t code = parts[i].listed.empty() ? values[i] : parts[i].place_of(values[i]);
        if (code < 0) {
            log_at(DLOG_ERROR, file, line, "%s is %lu, which its ASCENDC_TPL_UINT_DECL does not list", parts[i].name,
                   values[i]);
            return INVALID_TILING_KEY;
        }
        key |= uint64_t(code) << shift;
    }
    return key;
}

}  // namespace ascsim

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    ::ascsim::KeyPart {                        \
        #name, bits, { __VA_ARGS__ }           \
    }
#define ASCENDC_TPL_BOOL_DECL(name, ...) \
    ::ascsim::KeyPart {                  \
        #name, 1, {}                     \
    }
#define ASCENDC_TPL_DTYPE_DECL(name, ...) \
    ::ascsim::KeyPart {                   \
        #name, 8, {}                      \
    }
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(type, ...) \
    static const std::vector<::ascsim::KeyPart> g_tilingDeclareParams = {__VA_ARGS__}
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::ascsim::packed_key(g_tilingDeclareParams, {__VA_ARGS__}, __FILE__, __LINE__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#elif !defined(ASCSIM_OPERATOR)

// A kernel that is run alone is named with its arguments: entry="k<1, 2>". An operator's keeps these, to be read.
#define ASCENDC_TPL_ARGS_DECL(...) static_assert(true)
#define ASCENDC_TPL_SEL(...) static_assert(true)

#endif
