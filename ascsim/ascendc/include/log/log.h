// The logging and checking macros of CANN's opbase.
#pragma once

#include <unistd.h>

#include <cinttypes>  // hosts count on the vendor's header to bring these
#include <sstream>

#include "exe_graph/runtime/tiling_context.h"
#include "toolchain/slog.h"

namespace Ops::Base {

inline uint64_t GetTid() { return getpid(); }
inline const char* GetSafeStr(const char* text) { return text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
inline const char* GetOpInfo(const char* name) { return name ? name : "nil"; }
inline const std::string& GetOpInfo(const std::string& name) { return name; }
inline const char* GetOpInfo(const gert::ExtendedKernelContext* context) {
    return context ? context->GetNodeName() : "nil";
}

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

inline std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return "[" + text + "]";
}

inline std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text;
    for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
    return "[" + text + "]";
}

}  // namespace Ops::Base

namespace ascsim {

template <class... Parts>
std::string joined(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

}  // namespace ascsim

#if !defined(likely)
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define OP_LOGD(...) ASCSIM_NO_LOG
#define OP_LOGI(...) ASCSIM_NO_LOG
#define OP_LOGW(who, ...) ASCSIM_LOG(DLOG_WARN, "" __VA_ARGS__)  // some give no text
#define OP_LOGE(who, ...) ASCSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(who, ...) ASCSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE_WITHOUT_REPORT
#define D_OP_LOGD(...) ASCSIM_NO_LOG
#define D_OP_LOGI(...) ASCSIM_NO_LOG
#define D_OP_LOGW(who, ...) ASCSIM_LOG(DLOG_WARN, __VA_ARGS__)
#define D_OP_LOGE(who, ...) ASCSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define OpLogSub(module, level, who, ...) ASCSIM_LOG(level, __VA_ARGS__)
#define OpLogErrSub OpLogSub

#define OP_CHECK_IF(condition, log, action) \
    do {                                    \
        if (condition) {                    \
            log;                            \
            action;                         \
        }                                   \
    } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, ASCSIM_LOG(DLOG_ERROR, "%s is null", #pointer), return ge::GRAPH_FAILED)

#define ASCSIM_LOG_JOINED(...) ASCSIM_LOG(DLOG_ERROR, "%s", ::ascsim::joined(__VA_ARGS__).c_str())
#define ASCSIM_REFUSES(what, name, given, wanted) \
    ASCSIM_LOG_JOINED("the " what " of ", name, " is ", given, ", and should be ", wanted)
#define ASCSIM_REFUSES_BECAUSE(what, name, given, reason) \
    ASCSIM_LOG_JOINED("wrong " what " of ", name, " (", given, "): ", reason)

#define OP_LOGE_WITH_INVALID_INPUT(who, name) ASCSIM_LOG_JOINED(name, " is missing")
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(who, name, reason) ASCSIM_LOG_JOINED("wrong ", name, ": ", reason)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(who, ...) ASCSIM_REFUSES("input shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(who, ...) ASCSIM_REFUSES("attribute", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(who, ...) ASCSIM_REFUSES("attribute length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(who, ...) ASCSIM_REFUSES("input size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(who, ...) ASCSIM_REFUSES("input format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(who, ...) ASCSIM_REFUSES("input type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(who, ...) ASCSIM_REFUSES("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(who, ...) ASCSIM_REFUSES("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(who, ...) ASCSIM_REFUSES("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(who, ...) ASCSIM_REFUSES("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(who, ...) ASCSIM_REFUSES("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("types", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(who, ...) ASCSIM_REFUSES("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(who, ...) ASCSIM_REFUSES("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(who, ...) ASCSIM_REFUSES("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(who, ...) ASCSIM_REFUSES("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(who, ...) ASCSIM_REFUSES_BECAUSE("length", __VA_ARGS__)
