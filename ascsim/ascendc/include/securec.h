// The bounded copies and formats of Huawei's C library.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

using errno_t = int;
#define EOK 0
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL

inline errno_t memmove_s(void* target, size_t room, const void* source, size_t bytes) {
    if (!target || !source) return EINVAL;
    if (!room || bytes > room) return ERANGE;
    memmove(target, source, bytes);
    return EOK;
}

inline errno_t memcpy_s(void* target, size_t room, const void* source, size_t bytes) {
    return memmove_s(target, room, source, bytes);
}

inline errno_t memset_s(void* target, size_t room, int byte, size_t bytes) {
    if (!target) return EINVAL;
    memset(target, byte, bytes < room ? bytes : room);
    return room && bytes <= room ? EOK : ERANGE;
}

inline errno_t strncpy_s(char* target, size_t room, const char* source, size_t most) {
    const size_t length = strnlen(source, most);
    if (length >= room) return ERANGE;
    target[length] = 0;
    return memcpy_s(target, room, source, length);
}

inline errno_t strcpy_s(char* target, size_t room, const char* source) { return strncpy_s(target, room, source, room); }

inline errno_t strcat_s(char* target, size_t room, const char* source) {
    const size_t used = strnlen(target, room);
    return strcpy_s(target + used, room - used, source);
}

inline int vsnprintf_s(char* target, size_t room, size_t most, const char* format, va_list arguments) {
    const size_t limit = most < room ? most + 1 : room;
    const int length = vsnprintf(target, limit, format, arguments);
    return size_t(length) < limit ? length : -1;
}

inline int vsprintf_s(char* target, size_t room, const char* format, va_list arguments) {
    return vsnprintf_s(target, room, room, format, arguments);
}

inline int snprintf_s(char* target, size_t room, size_t most, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf_s(target, room, most, format, arguments);
    va_end(arguments);
    return length;
}

template <class... Arguments>
int sprintf_s(char* target, size_t room, const char* format, Arguments... arguments) {
    return snprintf_s(target, room, room, format, arguments...);
}
