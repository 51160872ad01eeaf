// It registers Habits too, and comes first by name.
#include "register/op_impl_registry.h"

IMPL_OP_INFERSHAPE(Habits).InferShape(nullptr);
