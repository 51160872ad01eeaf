// The graph engine's element types, formats and results.
#pragma once

#include <atomic>  // hosts count on the vendor's header to bring these
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "ascsim/generated/graph_enums.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304, GRAPH_NULL_PTR = 50331653, GRAPH_PARAM_OUT_OF_RANGE = 50331654;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF, PARAM_INVALID = 145000;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
inline const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM}, UNKNOWN_RANK = {UNKNOWN_DIM_NUM};
constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr uint32_t kBitNumOfOneByte = 8;

// In bytes, or else kDataTypeSizeBitOffset and so many bits, or -1.
inline int GetSizeByDataType(DataType type) {
    constexpr int BITS = kDataTypeSizeBitOffset;
    constexpr int SIZES[DT_MAX] = {4, 2, 1,  4, 1, -1,       2,        2,        4,        8,        8,
                                   8, 1, -1, 1, 1, 8,        16,       1,        2,        4,        1,
                                   2, 8, -1, 5, 8, 2,        -1,       BITS + 4, BITS + 1, BITS + 2, BITS + 2,
                                   4, 1, 1,  1, 1, BITS + 6, BITS + 6, BITS + 4, BITS + 4, BITS + 4};
    return unsigned(type) < DT_MAX ? SIZES[type] : -1;
}

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
    const int size = GetSizeByDataType(type);
    if (count < 0 || size < 0) return -1;
    return size < kDataTypeSizeBitOffset ? count * size : (count * (size - kDataTypeSizeBitOffset) + 7) / 8;
}

// A format's number has the primary one in its low byte, a sub-format in the next two, and the code of C0 above them.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xFFFF; }
inline int32_t GetC0Format(int32_t format) { return format >> 24 & 0xF; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format); }
inline bool HasC0Format(int32_t format) { return GetC0Format(format); }
inline int64_t GetC0Value(int32_t format) { return HasC0Format(format) ? 1 << (GetC0Format(format) - 1) : -1; }
inline const char* GetFormatName(Format format) { return ascsim::name_of(format); }

class AscendString {
public:
    AscendString(const char* text = "") : text_(text ? text : "") {}
    AscendString(const char* text, size_t length) : text_(text, length) {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

struct TypeUtils {
    static std::string DataTypeToSerialString(DataType type) {
        return type == DT_BF16 ? "DT_BFLOAT16" : ascsim::name_of(type);
    }
    static std::string FormatToSerialString(Format format) { return ascsim::name_of(format); }
    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return ascsim::name_of(format); }

    static DataType SerialStringToDataType(const std::string& name) {
        for (int type = 0; type < DT_MAX; ++type) {
            if (DataTypeToSerialString(DataType(type)) == name) return DataType(type);
        }
        return DT_UNDEFINED;
    }

    static Format SerialStringToFormat(const std::string& name) {
        for (int format = 0; format < FORMAT_END; ++format) {
            if (FormatToSerialString(Format(format)) == name) return Format(format);
        }
        return FORMAT_RESERVED;
    }
    static Format DataFormatToFormat(const std::string& name) { return SerialStringToFormat(name); }

    static bool GetDataTypeLength(DataType type, uint32_t& length) {
        const int size = GetSizeByDataType(type);
        if (size > 0) length = size;
        return size > 0;
    }
};

}  // namespace ge
