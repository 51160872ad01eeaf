// CANN's logs. Errors and warnings are kept for the message of a tiling that fails, and all else is off.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "ascsim/wire.h"

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_TYPE_DEBUG 0

enum { OP = 63 };  // the module that operators log under

namespace ascsim {

inline void log_at(int level, const char* file, int line, const char* format = "", ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    host_call({"log", {uint64_t(level), 0, 0, uint64_t(line)}, text, strlen(text), nullptr, file});
}

}  // namespace ascsim

#define ASCSIM_LOG(level, ...)                                                                            \
    do {                                                                                                  \
        if ((level) >= DLOG_WARN) ::ascsim::log_at(level, __FILE__, __LINE__ __VA_OPT__(, ) __VA_ARGS__); \
    } while (0)
#define ASCSIM_NO_LOG \
    do {              \
    } while (0)

inline int CheckLogLevel(int /* module */, int level) { return level >= DLOG_WARN; }
inline int AlogCheckDebugLevel(uint32_t module, int level) { return CheckLogLevel(module, level); }

#define DlogRecord(module, level, ...) ASCSIM_LOG(level, __VA_ARGS__)
#define DlogSub(module, part, level, ...) ASCSIM_LOG(level, __VA_ARGS__)
#define AlogRecord(module, type, level, ...) ASCSIM_LOG(level, __VA_ARGS__)
#define dlog_error(module, ...) ASCSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define dlog_warn(module, ...) ASCSIM_LOG(DLOG_WARN, __VA_ARGS__)
#define dlog_info(...) ASCSIM_NO_LOG
#define dlog_debug(...) ASCSIM_NO_LOG

#define REPORT_INNER_ERR_MSG(code, ...) ASCSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define REPORT_INNER_ERROR REPORT_INNER_ERR_MSG
#define REPORT_CALL_ERROR REPORT_INNER_ERR_MSG
#define REPORT_PREDEFINED_ERR_MSG(...) ASCSIM_NO_LOG
#define REPORT_INPUT_ERROR(...) ASCSIM_NO_LOG
