// What a kernel can ask about its launch, and the core's modes.
#pragma once

#include "ascsim/control.h"
#include "ascsim/tensors.h"

inline uint8_t* GetSysWorkSpacePtr() { return ascsim::launch.system_workspace; }
inline void SetSysWorkSpacePtr(uint8_t* workspace) { ascsim::launch.system_workspace = workspace; }

namespace AscendC {

inline int64_t GetBlockIdx() { return ascsim::launch.number; }
inline int64_t GetBlockNum() { return ascsim::launch.blocks; }
inline int64_t GetSubBlockIdx() { return ascsim::launch.sub_block; }
inline int64_t GetSubBlockNum() { return ascsim::launch.sub_blocks; }
inline int64_t GetTaskRation() { return ascsim::launch.sub_blocks; }
inline int64_t GetTaskRatio() { return ascsim::launch.sub_blocks; }
inline int64_t GetSystemCycle() { return ascsim::ask("get_system_cycle").value; }

// This block's share of a tensor, if each has `count` elements.
template <class T>
uint8_t* ParamOffset(uint8_t* tensor, uint64_t count) {
    return tensor + GetBlockIdx() * count * sizeof(T);
}

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return ASCSIM_ARCH == 3510 ? TOTAL_UB_SIZE : 0; }
constexpr uint32_t GetVecLen() { return ASCSIM_ARCH == 3510 ? ONE_REPEAT_BYTE_SIZE : 0; }
inline uint32_t GetRuntimeUBSize() { return GetUBSizeInBytes(); }

using ::GetSysWorkSpacePtr;
inline void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkSpacePtr(workspace); }
inline void SetSysWorkspace(uint8_t* workspace) {
    if (!GetSysWorkSpacePtr()) SetSysWorkSpacePtr(workspace);
}
inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    SetSysWorkspace(workspace);
    return GetSysWorkSpacePtr() + RESERVED_WORKSPACE;
}

// Hints for caches and hardware that the model does not have. Each takes the time of one scalar instruction.
inline void SetSyncBaseAddr(uint64_t) { ascsim::call("scalar_ops"); }
inline void ICachePreLoad(int64_t) { ascsim::call("scalar_ops"); }

// The vendor's sanitizer needs telling of memory that is no argument. ascsim knows it.
template <class T>
void OOMCheckAddrRange(const T*, uint64_t) {}

inline void Trap() { abort(); }
inline void InitSocState() { ascsim::call("init_soc_state"); }

inline void SetMaskCount() { ascsim::call("set_counter_mode", true); }
inline void SetMaskNorm() { ascsim::call("set_counter_mode", false); }
inline void ResetMask() { ascsim::call("set_mask", nullptr, nullptr, 4); }

// Kernels leave the mode at its default in counter mode too, so only COUNTER shows what is meant.
template <class T, MaskMode MODE = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    const uint64_t words[] = {low, high};
    ascsim::call("set_mask", words, MODE, sizeof(T));
}

template <class T, MaskMode MODE = MaskMode::NORMAL>
void SetVectorMask(int64_t length) {
    ascsim::call("set_mask", length, MODE, sizeof(T));
}

struct AscendCUtils {
    template <class T, bool SETS_MASK = true>
    static void SetMask(uint64_t high, uint64_t low) {
        if (SETS_MASK) SetVectorMask<T>(high, low);
    }
    template <class T, bool SETS_MASK = true>
    static void SetMask(int64_t length) {
        if (SETS_MASK) SetVectorMask<T>(length);
    }
    template <class T>
    static void SetMaskCount() {
        AscendC::SetMaskCount();
    }
    template <class T>
    static void SetMaskNorm() {
        AscendC::SetMaskNorm();
    }
    static void ResetMask() { AscendC::ResetMask(); }
    static void SetOverflow(uint64_t givesInfinity) { SetCtrlSpr<48, 48>(givesInfinity == 1); }
    static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t bytes) { return DEFAULT_C0_SIZE / bytes; }
    static constexpr int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }
};

template <class T>
void SetAtomicAdd() {
    ascsim::call("set_atomic", 0, ascsim::dtype_of<T>);
}
template <class T>
void SetAtomicMax() {
    ascsim::call("set_atomic", 1, ascsim::dtype_of<T>);
}
template <class T>
void SetAtomicMin() {
    ascsim::call("set_atomic", 2, ascsim::dtype_of<T>);
}
template <class T>
void SetAtomicType() {
    ascsim::call("set_atomic_type", ascsim::dtype_of<T>);
}
inline void DisableDmaAtomic() { ascsim::call("set_atomic_none"); }
inline void SetAtomicNone() { DisableDmaAtomic(); }

template <class T, CacheLine LINES, DcciDst TOWARDS = DcciDst::CACHELINE_OUT, template <class> class Tensor>
void DataCacheCleanAndInvalid(const Tensor<T>& tensor) {
    if constexpr (LINES == CacheLine::ENTIRE_DATA_CACHE) {  // its tensor often has no address
        ascsim::call("flush_cache", LINES, TOWARDS, nullptr);
    } else {
        ascsim::call("flush_cache", LINES, TOWARDS, tensor);
    }
}

}  // namespace AscendC

namespace ascsim {

// As the vendor's build does for a parameter that is marked __kfc_workspace__.
template <class T>
void split_workspace(T*& workspace) {
    if (workspace) workspace = reinterpret_cast<T*>(AscendC::GetUserWorkspace(reinterpret_cast<uint8_t*>(workspace)));
}

// HAVE_WORKSPACE holds for every kernel of a build, even one that has none.
template <class T>
void split_workspace(const T&) {}

}  // namespace ascsim
