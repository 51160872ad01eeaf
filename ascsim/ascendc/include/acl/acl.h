// The ACL runtime, as far as a program needs it to move data and launch kernels. runs/programs.py serves it.
//
// There is one device. Work is done as it is asked for, so streams have nothing to wait for.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>  // programs count on the vendor's headers to bring it
#include <set>

#include "ascsim/prelude.h"
#include "ascsim/services.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000, ACL_ERROR_BAD_ALLOC = 200000;
constexpr aclError ACL_ERROR_FAILURE = 500000, ACL_ERROR_REPEAT_INITIALIZE = 100002;
constexpr uint32_t ACL_EVENT_SYNC = 1, ACL_EVENT_CAPTURE_STREAM_PROGRESS = 2, ACL_EVENT_TIME_LINE = 8;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT
};
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201
};
enum aclDeviceInfo { ACL_DEVICE_INFO_AI_CORE_NUM, ACL_DEVICE_INFO_VECTOR_CORE_NUM, ACL_DEVICE_INFO_L2_SIZE };
enum aclFormat {
    ACL_FORMAT_UNDEFINED = -1,
    ACL_FORMAT_NCHW,
    ACL_FORMAT_NHWC,
    ACL_FORMAT_ND,
    ACL_FORMAT_FRACTAL_NZ = 29
};
enum aclDataType {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT,
    ACL_FLOAT16,
    ACL_INT8,
    ACL_INT32,
    ACL_UINT8,
    ACL_INT16 = 6,
    ACL_UINT16,
    ACL_UINT32,
    ACL_INT64,
    ACL_UINT64,
    ACL_DOUBLE,
    ACL_BOOL,
    ACL_BF16 = 27
};

namespace ascsim {

template <class T, class Value>
aclError give(T* result, Value value) {
    if (!result) return ACL_ERROR_INVALID_PARAM;
    *result = value;
    return ACL_SUCCESS;
}

// Where the program made a call.
struct Line {
    const char* file;
    uint64_t number;
};

inline uint64_t call_from(Line line, Request request) {
    request.file = line.file;
    request.numbers[3] = line.number;
    return host_call(request);
}

inline char any_handle;

}  // namespace ascsim

#define ASCSIM_LINE ascsim::Line line = {__builtin_FILE(), __builtin_LINE()}

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtGetDevice(int32_t* device) { return ascsim::give(device, 0); }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return ascsim::give(count, 1); }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return ascsim::give(mode, ACL_HOST); }
inline aclError aclrtGetLastError(aclrtLastErrLevel) { return ACL_SUCCESS; }
inline const char* aclGetRecentErrMsg() { return ""; }
inline aclError aclrtGetHardwareSyncAddr(void** address) { return ascsim::give(address, &ascsim::any_handle); }

inline aclError aclrtCreateContext(aclrtContext* context, int32_t) {
    return ascsim::give(context, &ascsim::any_handle);
}
inline aclError aclrtGetCurrentContext(aclrtContext* context) { return aclrtCreateContext(context, 0); }
inline aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtCreateStream(aclrtStream* stream) { return ascsim::give(stream, &ascsim::any_handle); }
inline aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }

// No package of CANN is installed, so none has a version.
inline aclError aclsysGetVersionNum(const char* /* package */, int32_t*) { return ACL_ERROR_INVALID_PARAM; }

inline const char* aclrtGetSocName() {
    static const std::string name = ascsim::chip_name();
    return name.c_str();
}

inline aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
    const auto cores = ascsim::core_counts();
    return ascsim::give(value, attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? cores.vector : cores.cube);
}

inline aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo info, int64_t* value) {
    const auto cores = ascsim::core_counts();
    const int64_t figures[] = {cores.cube, cores.vector, ascsim::chip_figures().l2_bytes};
    return ascsim::give(value, figures[info]);
}

namespace ascsim {
inline std::set<void*> host_allocations;  // the runtime refuses to free any other pointer, and programs count on that
}

inline aclError aclrtMallocHost(void** pointer, size_t bytes) {
    if (!pointer || !bytes) return ACL_ERROR_INVALID_PARAM;
    if (!(*pointer = calloc(1, bytes))) return ACL_ERROR_BAD_ALLOC;
    ascsim::host_allocations.insert(*pointer);
    return ACL_SUCCESS;
}

inline aclError aclrtFreeHost(void* pointer) {
    if (!ascsim::host_allocations.erase(pointer)) return ACL_ERROR_INVALID_PARAM;
    free(pointer);
    return ACL_SUCCESS;
}

inline aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy, ASCSIM_LINE) {
    if (!bytes) return ACL_ERROR_INVALID_PARAM;
    return ascsim::give(pointer, reinterpret_cast<void*>(ascsim::call_from(line, {"malloc", {bytes}})));
}

inline aclError aclrtFree(void* pointer, ASCSIM_LINE) {
    return ascsim::call_from(line, {"free", {reinterpret_cast<uint64_t>(pointer)}});
}

// The pointers say which way it goes.
inline aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind, ASCSIM_LINE) {
    if (!bytes) return ACL_SUCCESS;
    if (bytes > room || !dst || !src) return ascsim::call_from(line, {"refuse_copy", {room, bytes}});
    const uint64_t to = reinterpret_cast<uint64_t>(dst), from = reinterpret_cast<uint64_t>(src);
    const bool writes = ascsim::is_in_gm(dst), reads = ascsim::is_in_gm(src);
    if (writes && reads) return ascsim::call_from(line, {"copy", {to, from, bytes}});
    if (reads) return ascsim::call_from(line, {"read", {from, bytes}, "", 0, dst});
    if (writes) {
        const bool is_kept = ascsim::host_call({"keeps", {to}});
        return ascsim::call_from(line, {"write", {to, bytes}, src, is_kept ? bytes : 0});
    }
    memmove(dst, src, bytes);
    return ACL_SUCCESS;
}

inline aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind kind,
                                 aclrtStream, ASCSIM_LINE) {
    return aclrtMemcpy(dst, room, src, bytes, kind, line);
}

inline aclError aclrtMemset(void* dst, size_t room, int32_t byte, size_t bytes, ASCSIM_LINE) {
    if (bytes > room || !dst) return ascsim::call_from(line, {"refuse_copy", {room, bytes}});
    if (ascsim::is_in_gm(dst)) {
        return ascsim::call_from(line, {"fill", {reinterpret_cast<uint64_t>(dst), bytes, uint8_t(byte)}});
    }
    memset(dst, byte, bytes);
    return ACL_SUCCESS;
}

inline aclError aclrtMemsetAsync(void* dst, size_t room, int32_t byte, size_t bytes, aclrtStream, ASCSIM_LINE) {
    return aclrtMemset(dst, room, byte, bytes, line);
}

// An event holds the simulated time of the launches before it, in picoseconds.
inline aclError aclrtCreateEvent(aclrtEvent* event) { return aclrtMallocHost(event, sizeof(uint64_t)); }
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
inline aclError aclrtDestroyEvent(aclrtEvent event) { return aclrtFreeHost(event); }
inline aclError aclrtResetEvent(aclrtEvent, aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeEvent(aclrtEvent) { return ACL_SUCCESS; }
inline aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent) { return ACL_SUCCESS; }

inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream) {
    return ascsim::give(static_cast<uint64_t*>(event), ascsim::host_call({"clock"}));
}

inline aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
    if (!start || !end) return ACL_ERROR_INVALID_PARAM;
    return ascsim::give(milliseconds, (*static_cast<int64_t*>(end) - *static_cast<int64_t*>(start)) * 1e-9);
}

inline float aclFloat16ToFloat(aclFloat16 value) { return ascsim::bit_cast<half>(value); }
inline aclFloat16 aclFloatToFloat16(float value) { return half(value).bits; }
