// Tensors: typed views of GM and of on-chip memory.
#pragma once

#include "ascsim/traits.h"

namespace AscendC {

struct ShapeInfo {
    ShapeInfo() {}
    ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dims, sizes, dims, sizes, format) {}
    ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims, const uint32_t originalSizes[],
              DataFormat format)
        : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format) {
        for (int i = 0; i < dims && i < K_MAX_DIM; ++i) shape[i] = sizes[i];
        for (int i = 0; i < originalDims && i < K_MAX_DIM; ++i) originalShape[i] = originalSizes[i];
    }

    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM], originalShape[K_MAX_DIM];
    DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
    return size;
}

// Here the handle is the recorder's number for the buffer.
struct TBuffAddr {
    uint32_t dataLen = 0, bufferAddr = 0;
    TBufHandle bufferHandle = nullptr;
    uint8_t logicPos = 0;
};

}  // namespace AscendC

namespace ascsim {

class Shaped {
public:
    void SetShapeInfo(const AscendC::ShapeInfo& info) { shapeInfo_ = info; }
    AscendC::ShapeInfo GetShapeInfo() const { return shapeInfo_; }

private:
    AscendC::ShapeInfo shapeInfo_;
};

// What an operator between tensors gives. Nothing is computed until it is assigned.
template <class Compute>
struct Expression {
    Compute into;
};
template <class Compute>
Expression(Compute) -> Expression<Compute>;

// The recorder answers with a buffer's number and address, and then its length.
inline AscendC::TBuffAddr address_in(Reply reply, AscendC::TPosition position) {
    const auto handle = reinterpret_cast<AscendC::TBufHandle>(reply.value >> 32);
    return {uint32_t(reply.more), uint32_t(reply.value), handle, uint8_t(position)};
}

inline uint32_t buffer_of(const AscendC::TBuffAddr& address) {
    return address.bufferHandle ? reinterpret_cast<uintptr_t>(address.bufferHandle) : address.logicPos;
}

}  // namespace ascsim

namespace AscendC {

template <class T>
class LocalTensor : public ascsim::Shaped {
public:
    using PrimType = T;

    LocalTensor() {}
    explicit LocalTensor(const TBuffAddr& address) : address_(address) {}
    LocalTensor(TPosition position, uint32_t address, uint32_t count)
        : address_(ascsim::address_in(ascsim::ask("claim", position, address, bytes(count)), position)) {}

    LocalTensor operator[](uint32_t offset) const {
        const uint32_t skipped = bytes(offset), left = address_.dataLen > skipped ? address_.dataLen - skipped : 0;
        return LocalTensor({left, address_.bufferAddr + skipped, address_.bufferHandle, address_.logicPos});
    }

    template <class Compute>
    void operator=(const ascsim::Expression<Compute>& expression) const {
        expression.into(*this);
    }

    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(address_);
    }

    // Its low 32 bits are the address on the chip.
    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        const uint64_t buffer = ascsim::buffer_of(address_);
        const bool fits = buffer < (ascsim::GM_WINDOW - ascsim::ON_CHIP_WINDOW) >> 32;
        return ascsim::ON_CHIP_WINDOW + ((fits ? buffer : address_.logicPos) << 32) + place(offset).address;
    }

    T GetValue(uint32_t index) const { return ascsim::read_local<T>(place(index)); }
    T& operator()(uint32_t index) const { return *reinterpret_cast<T*>(GetPhyAddr(index)); }

    template <class U>
    void SetValue(uint32_t index, U value) const {
        ascsim::call("set_value", place(index), ascsim::Scalar<T>{static_cast<T>(value)});
    }

    uint32_t GetSize() const { return uint64_t(address_.dataLen) * 8 / ascsim::bits_of<T>; }
    uint32_t GetLength() const { return address_.dataLen; }
    int32_t GetPosition() const { return address_.logicPos; }
    TBufHandle GetBufferHandle() const { return address_.bufferHandle; }
    void SetSize(uint32_t count) { address_.dataLen = bytes(count); }
    void SetBufferLen(uint32_t length) { address_.dataLen = length; }
    void SetAddr(const TBuffAddr& address) { address_ = address; }

    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t offset) {
        address_ = other[offset].address_;
    }

    void InitBuffer(uint32_t address, uint32_t count) {
        address_ = {bytes(count), address, nullptr, address_.logicPos};
    }

    void put_into(ascsim::Message& message) const { message.put(place(0)); }

    TBuffAddr address_;

private:
    static uint32_t bytes(uint32_t count) { return uint64_t(count) * ascsim::bits_of<T> / 8; }

    ascsim::Local place(uint32_t offset) const {
        return {ascsim::buffer_of(address_), address_.bufferAddr + bytes(offset), ascsim::dtype_of<T>};
    }
};

template <class T>
class GlobalTensor : public ascsim::Shaped {
public:
    using PrimType = T;

    GlobalTensor() {}

    void SetGlobalBuffer(T* buffer, uint64_t count = 0) {
        address_ = ascsim::in_gm(buffer);
        bufferSize_ = count;
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor moved;
        moved.SetGlobalBuffer(GetPhyAddr(offset), bufferSize_ > offset ? bufferSize_ - offset : 0);
        moved.bypasses_ = bypasses_;
        return moved;
    }

    template <class U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.SetGlobalBuffer(reinterpret_cast<U*>(address_), bufferSize_ * ascsim::bits_of<T> / ascsim::bits_of<U>);
        other.bypasses_ = bypasses_;
        return other;
    }

    T* GetPhyAddr(uint64_t offset = 0) const { return address_ + (ascsim::bits_of<T> == 4 ? offset / 2 : offset); }
    T GetValue(uint64_t index) const { return ascsim::read_global<T>(place(index)); }
    T& operator()(uint64_t index) const { return *GetPhyAddr(index); }
    void SetValue(uint64_t index, T value) const { ascsim::call("set_value", place(index), ascsim::Scalar<T>{value}); }
    uint64_t GetSize() const { return bufferSize_; }

    template <CacheRwMode ACCESS = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        bypasses_ = mode == CacheMode::CACHE_MODE_DISABLE ? uint8_t(ACCESS) : 0;
    }

    void put_into(ascsim::Message& message) const { message.put(place(0)); }

    T* address_ = nullptr;
    uint64_t bufferSize_ = 0;
    uint8_t bypasses_ = 0;

private:
    ascsim::Global place(uint64_t offset) const { return {GetPhyAddr(offset), ascsim::dtype_of<T>, bypasses_}; }
};

constexpr TPosition GetDefaultPosition(Hardware memory) {
    constexpr TPosition positions[] = {TPosition::GM, TPosition::VECCALC,   TPosition::A1,
                                       TPosition::A2, TPosition::B2,        TPosition::CO1,
                                       TPosition::C2, TPosition::C2PIPE2GM, TPosition::MAX};
    return positions[int(memory)];
}

template <Hardware MEMORY = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return head_; }

    template <TPosition POSITION, class T>
    LocalTensor<T> Alloc(uint32_t count) {
        const LocalTensor<T> tensor(POSITION, head_, count);
        head_ += tensor.GetLength();
        return tensor;
    }

    template <TPosition POSITION, class T, uint32_t COUNT>
    LocalTensor<T> Alloc() {
        return Alloc<POSITION, T>(COUNT);
    }

    template <class T>
    LocalTensor<T> Alloc(uint32_t count) {
        return Alloc<GetDefaultPosition(MEMORY), T>(count);
    }

    template <class T, uint32_t COUNT>
    LocalTensor<T> Alloc() {
        return Alloc<T>(COUNT);
    }

private:
    uint32_t head_ = 0;
};

template <template <class> class Tensor, class T>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& = {}) {
    ascsim::call("dump_tensor", tensor, label, count);
}

template <template <class> class Tensor, class T>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count) {
    DumpTensor(tensor[offset], label, count);
}

}  // namespace AscendC
