// The Matmul object. It holds only the recorder's number for it, which it asks for when it is first used.
#pragma once

#include "ascsim/library/matmul_policies.h"
#include "ascsim/pipe.h"

#define ASCSIM_MATMUL_PARAMETERS                                                                       \
    class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM, \
                                                    class MM_CB = MatmulCallBackFunc<>,                \
                                                    template <const auto&, class...>                   \
                                                    class POLICY = Impl::Detail::MatmulPolicy

namespace ascsim::matmul {

using AscendC::GlobalTensor, AscendC::LocalTensor, AscendC::tiling::TCubeTiling;

template <class Type>
struct Described {
    void put_into(Message& message) const {
        message.record(Type::pos, Type::format, dtype_of<typename Type::T>, Type::isTrans, Type::layout, Type::ibShare);
    }
};

template <class Type, class = void>
inline constexpr const char* LACKS = nullptr;
template <class Type>
inline constexpr const char* LACKS<Type, std::void_t<decltype(Type::ASCSIM_LACKS)>> = Type::ASCSIM_LACKS;

template <auto FUNCTION>
inline constexpr bool is_given = !std::is_same_v<std::integral_constant<decltype(FUNCTION), FUNCTION>,
                                                 std::integral_constant<decltype(FUNCTION), nullptr>>;

template <class T>
uint32_t length_of(const LocalTensor<T>& tensor) {
    return tensor.GetLength();
}
template <class T>
uint32_t length_of(const GlobalTensor<T>&) {
    return 0;
}

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, const auto& MM_CFG, class MM_CB, int POLICY,
          bool IS_CLIENT>
class Object {
    using A = typename A_TYPE::T;
    using B = typename B_TYPE::T;
    using C = typename C_TYPE::T;
    using Bias = typename BIAS_TYPE::T;
    static constexpr auto CONFIG = MM_CFG;
    static constexpr bool IS_CONSTANT = std::is_same_v<decltype(CONFIG), const MatmulApiStaticTiling>;

public:
    using AType = A_TYPE;
    using BType = B_TYPE;
    using CType = C_TYPE;
    using BiasType = BIAS_TYPE;

    void Init(const TCubeTiling* tiling, AscendC::TPipe* = nullptr) { call("matmul_init", number(), complete(tiling)); }
    void End() { call("matmul_end", number()); }

    void SetTensorA(const GlobalTensor<A>& a, bool isTransposed = false) { set(0, a, isTransposed); }
    void SetTensorA(const LocalTensor<A>& a, bool isTransposed = false) { set(0, a, isTransposed); }
    void SetTensorA(A) { lacks("Matmul with a scalar for A"); }
    void SetTensorB(const GlobalTensor<B>& b, bool isTransposed = false) { set(1, b, isTransposed); }
    void SetTensorB(const LocalTensor<B>& b, bool isTransposed = false) { set(1, b, isTransposed); }
    void SetTensorB(B) { lacks("Matmul with a scalar for B"); }
    void SetBias(const GlobalTensor<Bias>& bias) { set(2, bias, false); }
    void SetBias(const LocalTensor<Bias>& bias) { set(2, bias, false); }
    void DisableBias() { call("matmul_disable_bias", number()); }
    void ClearBias() { DisableBias(); }

    void SetQuantScalar(uint64_t word) { call("matmul_set_scale", number(), word); }
    void SetQuantVector(const GlobalTensor<uint64_t>& words) { call("matmul_set_scale", number(), words); }
    void SetQuantVector(const LocalTensor<uint64_t>& words) { call("matmul_set_scale", number(), words); }
    void SetHF32(bool isOn = false, int32_t transMode = 0) { call("matmul_set_hf32", number(), isOn, transMode); }

    void SetTail(int m = -1, int n = -1, int k = -1) { call("matmul_set_tail", number(), m, n, k); }
    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
        call("matmul_set_org_shape", number(), m, n, ka, kb, kc);
    }

    template <class T>
    void SetWorkspace(const T* address, int = 0) {
        workspace_ = reinterpret_cast<uint8_t*>(const_cast<T*>(address));
        call("matmul_set_workspace", number(), Global{address, DType::uint8});
    }
    template <class T>
    void SetWorkspace(const GlobalTensor<T>& tensor) {
        SetWorkspace(tensor.GetPhyAddr());
    }

    void SetSubBlockIdx(uint8_t index) { subBlock_ = index; }
    uint8_t GetSubBlockIdx() const { return subBlock_; }

    void SetLocalWorkspace(const LocalTensor<uint8_t>& room) {
        call("matmul_set_room", number(), room, room.GetLength());
    }
    void SetUserDefInfo(uint64_t word) { userWord_ = word; }
    template <class T>
    void SetSelfDefineData([[maybe_unused]] T word) {
        if constexpr (std::is_scalar_v<T>) dataWord_ = uint64_t(word);  // any other is for a policy
    }

    void SetSparseIndex(const GlobalTensor<uint8_t>&) { lacks("Matmul's SetSparseIndex"); }
    void SetAntiQuantScalar(A, A) { lacks("Matmul's SetAntiQuantScalar"); }
    void SetAntiQuantVector(const LocalTensor<A>&, const LocalTensor<A>&) { lacks("Matmul's SetAntiQuantVector"); }
    template <class Tensor>
    void SetTensorScaleA(const Tensor&, bool = false) {
        lacks("Matmul's SetTensorScaleA");
    }
    template <class Tensor>
    void SetTensorScaleB(const Tensor&, bool = true) {
        lacks("Matmul's SetTensorScaleB");
    }

    template <bool SYNC = true>
    bool Iterate(bool adds = false) {
        return compute("matmul_iterate", adds, SYNC, nullptr);
    }
    template <bool SYNC = true, class T>
    bool Iterate(bool adds, const LocalTensor<T>& sums) {
        return compute("matmul_iterate", adds, SYNC, sums);
    }

    template <bool SYNC = true>
    void GetTensorC(const GlobalTensor<C>& c, uint8_t atomic = 0, bool isSequential = false) {
        call("matmul_get_c", number(), c, 0, atomic, isSequential, SYNC);
    }
    template <bool SYNC = true, bool PADS = false>
    void GetTensorC(const LocalTensor<C>& c, uint8_t atomic = 0, bool isSequential = false, uint32_t = 0, uint32_t = 0,
                    uint32_t = 0, uint32_t = 0) {
        if (PADS) lacks("Matmul's GetTensorC with doPad");
        call("matmul_get_c", number(), c, c.GetLength(), atomic, isSequential, SYNC);
    }
    template <bool SYNC = true>
    void GetTensorC(const GlobalTensor<C>&, const LocalTensor<C>&, uint8_t = 0, bool = false) {
        lacks("Matmul's GetTensorC to GM and UB at once");
    }
    template <bool SYNC = true>
    GlobalTensor<C> GetTensorC(uint8_t = 0, bool = false) {
        GlobalTensor<C> result;
        result.SetGlobalBuffer(reinterpret_cast<C*>(workspace_ + ask("matmul_next_result", number()).value));
        return result;
    }
    void AsyncGetTensorC(const LocalTensor<C>& c) { GetTensorC<false>(c); }
    void WaitGetTensorC() {}  // the call above has waited

    template <bool SYNC = true, template <class> class Tensor>
    void IterateAll(const Tensor<C>& c, uint8_t atomic = 0, bool isSequential = false, bool replies = false,
                    bool isFake = false) {
        compute("matmul_iterate_all", c, length_of(c), atomic, isSequential, SYNC, replies, isFake);
    }
    void WaitIterateAll() { call("matmul_wait", number()); }
    void WaitIterateBatch() { WaitIterateAll(); }

    void SetBatchNum(int32_t a, int32_t b) { batchA_ = a, batchB_ = b; }
    void SetNBatchOutNum(int32_t) {}  // the batch loop is a stand-in, which writes each product out by itself

    template <bool SYNC = true, bool REPLIES = false>
    void IterateNBatch(uint32_t rounds, uint32_t a, uint32_t b, bool, uint32_t strideA = 0, uint32_t strideB = 0,
                       uint32_t = 0, bool adds = false, uint8_t atomic = 0) {
        if (adds || atomic) lacks("Matmul's IterateNBatch with enPartialSum or enAtomic");
        const uint32_t batch[] = {a, b, strideA, strideB};
        call("matmul_iterate_rounds", number(), rounds, batch, SYNC, REPLIES);
    }
    template <bool SYNC = true>
    GlobalTensor<C> GetBatchTensorC(uint32_t, uint32_t, bool = false) {
        return GetTensorC<false>();
    }
    template <bool SYNC = true>
    void GetBatchTensorC(const LocalTensor<C>& c, uint32_t, uint32_t, bool = false) {
        GetTensorC<false>(c);
    }
    template <bool SYNC = true, class... Arguments>
    auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC<SYNC>(arguments...);
    }

    // For REGIST_MATMUL_OBJ.
    void ascsim_present(const TCubeTiling* tiling) {
        if (const TCubeTiling own = complete(tiling); tiling || (IS_CONSTANT && own.stepM > 0)) {
            call("matmul_present", number(), own);
        } else {
            call("matmul_present", number(), nullptr);
        }
    }

protected:
    template <class Tensor>
    void batch(const Tensor& c, const uint32_t (&batch)[4], bool adds, uint8_t atomic, bool isSync, bool replies) {
        if (adds) lacks("Matmul's IterateBatch with enPartialSum");
        compute("matmul_iterate_batch", c, length_of(c), atomic, batch, isSync, replies);
    }

    uint32_t batchA_ = 1, batchB_ = 1;

private:
    static void lacks(const char* what) { call("lacks", Text{what}); }

    static TCubeTiling complete(const TCubeTiling* given) {
        TCubeTiling tiling;
        if (given) tiling = *given;
        if constexpr (IS_CONSTANT) CONFIG.ascsim_apply(tiling);
        return tiling;
    }

    uint32_t number() {
        if (number_) return number_;
        if (LACKS<A_TYPE> || LACKS<B_TYPE>) lacks(LACKS<A_TYPE> ? LACKS<A_TYPE> : LACKS<B_TYPE>);
        if (is_given<MM_CB::DataCopyOutPtr>) lacks("Matmul with a callback that writes C");
        if (POLICY < 0) lacks("Matmul with this MatmulPolicy");
        number_ = ask("matmul_declare", Described<A_TYPE>(), Described<B_TYPE>(), Described<C_TYPE>(),
                      Described<BIAS_TYPE>(), AscendC::ToMatmulConfig(CONFIG), POLICY, IS_CONSTANT, IS_CLIENT,
                      is_given<MM_CB::CopyA1Ptr>, is_given<MM_CB::CopyB1Ptr>)
                      .value;
        return number_;
    }

    template <class Tensor>
    void set(int which, const Tensor& tensor, bool isTransposed) {
        inputs_[which] = reinterpret_cast<const void*>(tensor.GetPhyAddr());
        call("matmul_set_operand", number(), which, tensor, length_of(tensor), isTransposed);
    }

    // Until the call is over, each reply asks for a callback.
    template <class... Arguments>
    bool compute(const char* name, const Arguments&... arguments) {
        Reply reply = ask(name, number(), arguments...);
        for (; reply.more; reply = ask("matmul_resume", number())) {
            const LocalTensor<int8_t> dst(address_in({reply.value << 1 >> 1, 0}, AscendC::TPosition::A1));
            const uint16_t block = reply.more, step = reply.more >> 16, span = reply.more >> 32, k = reply.more >> 48;
            if (reply.value >> 63) {
                if constexpr (is_given<MM_CB::CopyB1Ptr>) {
                    MM_CB::CopyB1Ptr(dst, inputs_[1], step, block, k, span, userWord_, dataWord_);
                }
            } else if constexpr (is_given<MM_CB::CopyA1Ptr>) {
                MM_CB::CopyA1Ptr(dst, inputs_[0], block, step, span, k, userWord_, dataWord_);
            }
        }
        return reply.value;
    }

    const void* inputs_[3] = {};
    uint64_t userWord_ = 0, dataWord_ = 0;
    uint32_t number_ = 0;
    uint8_t subBlock_ = 0, *workspace_ = nullptr;
};

// Each object may be followed by its tiling.
inline void present() {}

template <class First, class... Rest>
void present(First& object, Rest&&... rest) {
    if constexpr (sizeof...(rest) == 0) {
        object.ascsim_present(nullptr);
    } else {
        [&object](auto&& next, auto&&... others) {
            if constexpr (std::is_class_v<std::decay_t<decltype(next)>>) {
                object.ascsim_present(nullptr);
                present(next, others...);
            } else {
                object.ascsim_present(static_cast<const TCubeTiling*>(next));
                present(others...);
            }
        }(rest...);
    }
}

// Returns whether this core has no more to do in the function that calls it.
template <class... Objects>
bool enrol(AscendC::TPipe*, const void* workspace, Objects&&... objects) {
    present(objects...);
    if (is_in_gm(workspace)) return ask("matmul_enrol", Global{workspace, DType::uint8}).value;
    return ask("matmul_enrol", nullptr).value;
}

}  // namespace ascsim::matmul

namespace AscendC {

#define ASCSIM_MATMUL_OBJECT(IS_CLIENT)                                                                            \
    ascsim::matmul::Object<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB,                                       \
                           ascsim::matmul::POLICY_NUMBER<POLICY<MM_CFG, void, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>>, \
                           IS_CLIENT>

template <ASCSIM_MATMUL_PARAMETERS>
class MatmulImpl : public ASCSIM_MATMUL_OBJECT(false) {
public:
    template <class Tensor>
    void IterateBatch(const Tensor& c, bool adds, uint8_t atomic, bool, uint32_t strideA = 0, uint32_t strideB = 0,
                      uint32_t = 0) {
        this->batch(c, {this->batchA_, this->batchB_, strideA, strideB}, adds, atomic, true, false);
    }
};

template <ASCSIM_MATMUL_PARAMETERS>
class MatmulClient : public ASCSIM_MATMUL_OBJECT(true) {
public:
    template <bool SYNC = true, bool REPLIES = false, class Tensor>
    void IterateBatch(const Tensor& c, uint32_t a, uint32_t b, bool, uint32_t strideA = 0, uint32_t strideB = 0,
                      uint32_t = 0, bool adds = false, uint8_t atomic = 0) {
        this->batch(c, {a, b, strideA, strideB}, adds, atomic, SYNC, REPLIES);
    }
};

template <ASCSIM_MATMUL_PARAMETERS>
#if defined(ASCENDC_CUBE_ONLY) || ASCSIM_ARCH == 2002
using Matmul = MatmulImpl<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, POLICY>;
#else
using Matmul = MatmulClient<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, POLICY>;
#endif

inline void clearWorkspace(uint8_t*) {}  // REGIST_MATMUL_OBJ does what is needed

}  // namespace AscendC

#define REGIST_CUBE_OBJ(pipe, workspace, ...) \
    if (::ascsim::matmul::enrol(pipe, workspace, __VA_ARGS__)) return
#define REGIST_MATMUL_OBJ REGIST_CUBE_OBJ
#define REGIST_MATMUL_OBJ_STATIC REGIST_CUBE_OBJ
