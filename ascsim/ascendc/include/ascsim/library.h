// High-level routines. With no scratch tensor, each takes the UB above the TPipe's last buffer.
#pragma once

#include "ascsim/library/axes.h"
#include "ascsim/library/cube_tiling.h"
#include "ascsim/library/formulas.h"
#include "ascsim/library/formulas_of_950.h"
#include "ascsim/library/quantisation.h"
#include "ascsim/library/layouts.h"
#include "ascsim/library/norms.h"
#include "ascsim/library/ranking.h"
#include "ascsim/library/softmax.h"
