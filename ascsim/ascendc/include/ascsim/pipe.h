// TPipe, TBufPool, TQue and TBuf. Each holds only the recorder's number for it, which is 0 until it has memory.
#pragma once

#include "ascsim/sync.h"

namespace AscendC {
class TPipe;
}

namespace ascsim {

inline AscendC::TPipe* live_pipe = nullptr;

template <class T>
AscendC::LocalTensor<T> tensor_in(Reply reply, AscendC::TPosition position) {
    return AscendC::LocalTensor<T>(address_in(reply, position));
}

// TPosition::MAX as `TO` stands for the usual ends of a queue at `FROM`.
template <AscendC::TPosition FROM, AscendC::TPosition TO, int32_t DEPTH>
class Queue {
    template <class T>
    using Tensor = AscendC::LocalTensor<T>;
    using Position = AscendC::TPosition;

public:
    template <class T>
    Tensor<T> AllocTensor() {
        return tensor_in<T>(ask("alloc_tensor", number), HOME);
    }
    template <class T>
    void AllocTensor(Tensor<T>& tensor) {
        tensor = AllocTensor<T>();
    }

    template <class T>
    bool EnQue(const Tensor<T>& tensor) {
        call("enque", number, tensor);
        return true;
    }
    template <Position SOURCE, Position TARGET, class T>
    bool EnQue(const Tensor<T>& tensor) {
        call("enque", number, tensor, SOURCE, TARGET);
        return true;
    }

    template <class T>
    Tensor<T> DeQue() {
        return tensor_in<T>(ask("deque", number), HOME);
    }
    template <Position SOURCE, Position TARGET, class T>
    Tensor<T> DeQue() {
        return tensor_in<T>(ask("deque", number, SOURCE, TARGET), HOME);
    }
    AscendC::TBufHandle DeQue() { return DeQue<uint8_t>().GetBufferHandle(); }
    template <class T>
    void DeQue(Tensor<T>& tensor) {
        call("deque_in_place", number, tensor);
    }

    template <class T>
    void FreeTensor(const Tensor<T>& tensor) {
        call("free_tensor", number, tensor);
    }

    void FreeAllEvent() { call("free_all_event", number); }
    int32_t GetTensorCountInQue() { return ask("count_queued", number).value; }
    bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
    bool VacantInQue() { return GetTensorCountInQue() < DEPTH; }
    bool HasIdleBuffer() { return ask("has_idle_buffer", number).value; }

    uint32_t number = 0;

private:
    static constexpr Position HOME = TO == Position::MAX || TO == Position::GM || TO == Position::CO2 ? FROM : TO;
};

}  // namespace ascsim

namespace AscendC {

// Hints for the vendor's bookkeeping.
struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition FROM, TPosition TO, int32_t DEPTH, auto CONFIG = 0>
class TQueBind : public ascsim::Queue<FROM, TO, DEPTH> {};

template <TPosition POSITION, int32_t DEPTH, auto CONFIG = 0>
class TQue : public TQueBind<POSITION, TPosition::MAX, DEPTH, CONFIG> {};

template <TPosition FROM, int32_t DEPTH = 1, auto CONFIG = 0>
using TSCM = TQueBind<FROM, TPosition::TSCM, DEPTH, CONFIG>;

template <TPosition POSITION = TPosition::LCM>
class TBuf {
public:
    template <class T>
    LocalTensor<T> Get() {
        return ascsim::tensor_in<T>(ascsim::ask("get_buffer", number), POSITION);
    }
    template <class T>
    LocalTensor<T> Get(uint32_t count) {
        return ascsim::tensor_in<T>(ascsim::ask("get_buffer", number, count * ascsim::bits_of<T> / 8), POSITION);
    }
    template <class T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset) {
        return ascsim::tensor_in<T>(ascsim::ask("get_view", number, offset, count * ascsim::bits_of<T> / 8), POSITION);
    }

    TBuffAddr GetBufferAddr(TBufHandle) { return Get<uint8_t>().address_; }

    // With no flags, the calls of a queue come to nothing.
    template <class T>
    LocalTensor<T> AllocTensor() {
        return Get<T>();
    }
    template <class T>
    LocalTensor<T> DeQue() {
        return Get<T>();
    }
    template <class T>
    void EnQue(const LocalTensor<T>&) {}
    template <class T>
    void FreeTensor(const LocalTensor<T>&) {}

    uint32_t number = 0;
};

template <TPosition POSITION, uint32_t BUFFERS = 4>
class TBufPool;

}  // namespace AscendC

namespace ascsim {

// What hands out memory.
class Arena {
public:
    template <AscendC::TPosition FROM, AscendC::TPosition TO, int32_t DEPTH>
    bool InitBuffer(Queue<FROM, TO, DEPTH>& queue, int64_t count, uint32_t bytes) {
        queue.number = ask("init_queue", number, queue.number, FROM, TO, DEPTH, count, bytes).value;
        return true;
    }

    template <AscendC::TPosition POSITION>
    bool InitBuffer(AscendC::TBuf<POSITION>& buffer, uint32_t bytes) {
        buffer.number = ask("init_buffer", number, buffer.number, POSITION, bytes).value;
        return true;
    }

    // Older versions of CANN take a TBuf for a queue.
    template <AscendC::TPosition POSITION>
    bool InitBuffer(AscendC::TBuf<POSITION>& buffer, int64_t count, uint32_t bytes) {
        return InitBuffer(buffer, count * ((bytes + 31) / 32 * 32));
    }

    template <AscendC::TPosition POSITION, uint32_t BUFFERS>
    bool InitBufPool(AscendC::TBufPool<POSITION, BUFFERS>& pool, uint32_t bytes) {
        pool.number = ask("init_pool", number, pool.number, POSITION, BUFFERS, bytes, nullptr).value;
        return true;
    }

    template <AscendC::TPosition POSITION, uint32_t BUFFERS>
    bool InitBufPool(AscendC::TBufPool<POSITION, BUFFERS>& pool, uint32_t bytes, const Arena& shared) {
        pool.number = ask("init_pool", number, pool.number, POSITION, BUFFERS, bytes, shared.number).value;
        return true;
    }

    void Reset() { call("reset_arena", number); }

    uint32_t number = 0;
};

}  // namespace ascsim

namespace AscendC {

template <TPosition POSITION, uint32_t BUFFERS>
class TBufPool : public ascsim::Arena {};

class TPipe : public ascsim::Arena {
public:
    TPipe() {
        number = ascsim::ask("make_pipe").value;
        ascsim::live_pipe = this;
    }

    ~TPipe() {
        if (!is_destroyed_) ascsim::call("leave_pipe", number);
    }

    void Init() {
        ascsim::call("init_pipe", number);
        is_destroyed_ = false;
        ascsim::live_pipe = this;
    }

    void Destroy() {
        ascsim::call("destroy_pipe", number);
        is_destroyed_ = true;
    }

    TEventID FetchEventID(HardEvent event) {
        return ascsim::ask("fetch_event_id", ascsim::source_of(event), ascsim::target_of(event)).value;
    }
    template <HardEvent EVENT>
    TEventID FetchEventID() {
        return FetchEventID(EVENT);
    }
    template <HardEvent EVENT>
    TEventID AllocEventID() {
        return ascsim::ask("alloc_event_id", ascsim::source_of(EVENT), ascsim::target_of(EVENT)).value;
    }
    template <HardEvent EVENT>
    void ReleaseEventID(TEventID id) {
        ascsim::call("release_event_id", ascsim::source_of(EVENT), ascsim::target_of(EVENT), id);
    }

private:
    bool is_destroyed_ = false;
};

// The UB above the last buffer.
template <class T, TPosition POSITION>
bool PopStackBuffer(LocalTensor<T>& tensor) {
    static_assert(POSITION >= TPosition::VECIN && POSITION <= TPosition::VECCALC, "ascsim pops only from UB");
    tensor = ascsim::tensor_in<T>(ascsim::ask("pop_stack_buffer"), POSITION);
    return tensor.GetLength() > 0;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return ascsim::live_pipe; }

namespace AscendC {
using ::GetTPipePtr;
}
