// Type traits, and the part of AscendC::Std that is the standard library under another name.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "ascsim/constants.h"

namespace ascsim {

template <class T>
struct Identity {
    using type = T;
};

// For a parameter that converts to T, and has no say in what T is.
template <class T>
using Given = typename Identity<T>::type;

}  // namespace ascsim

namespace AscendC {

template <class T>
using PrimT = ascsim::Given<T>;

template <class A, class B>
struct IsSameType : std::is_same<A, B> {};

template <bool CONDITION, class A, class B>
struct Conditional : std::conditional<CONDITION, A, B> {};

template <class T>
struct SizeOfBits : std::integral_constant<uint32_t, ascsim::bits_of<T>> {};

using TrueType = std::true_type;
using FalseType = std::false_type;

template <class T, class... Others>
constexpr bool SupportType() {
    return (std::is_same_v<T, Others> || ...);
}

namespace Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile, std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::remove_pointer, std::remove_pointer_t, std::decay, std::decay_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::declval, std::forward, std::move;
using std::get, std::make_tuple, std::tuple, std::tuple_element, std::tuple_size, std::tuple_size_v, std::tie;
using std::index_sequence, std::make_index_sequence;
using std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v;
using std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v, std::is_pointer,
    std::is_pointer_v;
using std::is_reference, std::is_reference_v, std::is_same, std::is_same_v, std::is_void, std::is_void_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_volatile,
    std::remove_volatile_t;
using std::remove_reference, std::remove_reference_t;

template <class T>
using remove_cvref_t = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T>
struct is_floating_point : std::bool_constant<ascsim::is_float<T>> {};
template <class T>
inline constexpr bool is_floating_point_v = ascsim::is_float<T>;

template <class T, class... Others>
inline constexpr bool is_one_of_v = SupportType<T, Others...>();
template <class... T>
inline constexpr bool always_false_v = false;

template <class A, class B>
constexpr A min(A a, B b) {
    return a < b ? a : A(b);
}

template <class A, class B>
constexpr A max(A a, B b) {
    return a > b ? a : A(b);
}

template <class A, class B>
constexpr auto ceil_div(A a, B b) {
    return (a + b - 1) / b;
}

template <class A, class B>
constexpr auto ceil_division(A a, B b) {
    return ceil_div(a, b);
}

template <class A, class B>
constexpr auto ceil_align(A a, B b) {
    return ceil_div(a, b) * b;
}

}  // namespace Std
}  // namespace AscendC
