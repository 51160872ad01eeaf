// Ascend C's basic API, as ascsim implements it: each call is forwarded to the recorder. docs/cpp.md lists them.
#pragma once

#include <assert.h>

#include "ascsim/prelude.h"

#include "ascsim/generated/hide_macros.h"
#include "ascsim/macros.h"
#include "ascsim/constants.h"
#include "ascsim/traits.h"
#include "ascsim/tensors.h"
#include "ascsim/generated/records.h"
#include "ascsim/system.h"
#include "ascsim/scalar.h"
#include "ascsim/sync.h"
#include "ascsim/pipe.h"
#include "ascsim/copies.h"
#include "ascsim/vector.h"
#include "ascsim/comparisons.h"
#include "ascsim/any_scalar.h"
#include "ascsim/operators.h"
#include "ascsim/reductions.h"
#include "ascsim/shuffles.h"
#include "ascsim/sorting.h"
#include "ascsim/cube.h"
#include "ascsim/older_fixpipe.h"
#include "ascsim/library.h"
#include "ascsim/tensor_lists.h"
#include "ascsim/intrinsics.h"
#include "ascsim/inner_calls.h"
#include "ascsim/generated/restore_macros.h"

// Its first name, which kernels also add to.
namespace tik2 {
using namespace AscendC;
}
