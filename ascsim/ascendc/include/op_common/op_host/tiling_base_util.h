// Two helpers of CANN's opbase that most of its hosts use.
#pragma once

#include "register/op_impl_registry.h"

namespace Ops::Base {

inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) { return ASCSIM_ARCH == 3510; }

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one = {1};
    return shape.IsScalar() ? one : shape;
}

}  // namespace Ops::Base
