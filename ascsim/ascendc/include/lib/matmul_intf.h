// The Matmul object. docs/matmul.md says what it has.
#pragma once

#include "kernel_operator.h"

#include "ascsim/library/matmul.h"
#include "ascsim/library/matmul_constant_tiling.h"

namespace matmul = AscendC;
