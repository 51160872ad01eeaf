// The Matmul object. docs/matmul.md says what it has.
#pragma once

#include "kernel_operator.h"

#include "ascsim/generated/hide_macros.h"
#include "ascsim/library/matmul.h"
#include "ascsim/library/matmul_constant_tiling.h"
#include "ascsim/generated/restore_macros.h"

namespace matmul = AscendC;
