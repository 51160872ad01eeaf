// ascsim does not have the Matmul object. Many kernels that never use it include this, and open its namespace.
#pragma once

#include "kernel_operator.h"

namespace matmul {}
