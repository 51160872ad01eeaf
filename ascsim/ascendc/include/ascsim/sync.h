// Flags and barriers, within a core and between cores.
#pragma once

#include "ascsim/tensors.h"

inline void set_flag(pipe_t source, pipe_t target, int64_t id) { ascsim::call("set_flag", source, target, id); }
inline void wait_flag(pipe_t source, pipe_t target, int64_t id) { ascsim::call("wait_flag", source, target, id); }
inline void pipe_barrier(pipe_t pipe) { ascsim::call("pipe_barrier", pipe); }

namespace ascsim {
constexpr pipe_t source_of(AscendC::HardEvent event) { return pipe_t(int(event) / 8); }
constexpr pipe_t target_of(AscendC::HardEvent event) { return pipe_t(int(event) % 8); }
}  // namespace ascsim

namespace AscendC {

// Between a pipe and itself, the library makes a set into a barrier.
template <HardEvent EVENT>
void SetFlag(int32_t id) {
    constexpr pipe_t source = ascsim::source_of(EVENT), target = ascsim::target_of(EVENT);
    source == target ? pipe_barrier(source) : set_flag(source, target, id);
}

template <HardEvent EVENT>
void WaitFlag(int32_t id) {
    constexpr pipe_t source = ascsim::source_of(EVENT), target = ascsim::target_of(EVENT);
    if (source != target) wait_flag(source, target, id);
}

template <pipe_t PIPE>
void PipeBarrier() {
    pipe_barrier(PIPE);
}

template <pipe_t SOURCE, pipe_t TARGET>
class TQueSync {
public:
    void SetFlag(TEventID id) { set_flag(SOURCE, TARGET, id); }
    void WaitFlag(TEventID id) { wait_flag(SOURCE, TARGET, id); }
};

template <uint8_t MODE, pipe_t PIPE>
void CrossCoreSetFlag(uint16_t id) {
    ascsim::call("set_across", id, MODE, PIPE);
}

template <uint8_t MODE = 0, pipe_t PIPE = PIPE_S>
void CrossCoreWaitFlag(uint16_t id) {
    ascsim::call("wait_across", id, MODE, PIPE);
}

template <pipe_t PIPE>
void NotifyEvent(uint16_t id) {
    CrossCoreSetFlag<2, PIPE>(id);
}
inline void WaitEvent(uint16_t id) { CrossCoreWaitFlag(id); }

// These two act only where the vendor's compiler fuses several operators into one kernel.
template <pipe_t VECTOR_PIPE = PIPE_MTE3, pipe_t CUBE_PIPE = PIPE_FIX>
void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

// The flags that SyncAll uses.
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;

// Kernels name it in branches that are seldom taken, so it is refused only once one is made.
enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };
template <PipeMode>
struct GroupBarrier {
    GroupBarrier(uint8_t*, uint32_t, uint32_t) { ascsim::call("lacks", ascsim::Text{"GroupBarrier"}); }
    void Arrive(uint32_t) {}
    void Wait(uint32_t) {}
};

struct SyncAllConfig {
    pipe_t triggerPipe, waitPipe;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};

template <bool VECTOR_CORES_ONLY = true, const SyncAllConfig& CONFIG = DEFAULT_SYNC_ALL_CONFIG>
void SyncAll() {
    if constexpr (CONFIG.triggerPipe != PIPE_ALL || CONFIG.waitPipe != PIPE_ALL) {
        ascsim::call("lacks", ascsim::Text{"SyncAll for single pipes"});
    }
    ascsim::call("sync_all", VECTOR_CORES_ONLY);
}

template <bool VECTOR_CORES_ONLY = true>
void SyncAll(const GlobalTensor<int32_t>& counts, const LocalTensor<int32_t>& staging, int32_t cores = 0) {
    ascsim::call("software_sync_all", counts, staging, cores);
}

}  // namespace AscendC
