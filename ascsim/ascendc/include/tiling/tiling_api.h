// What host code can ask of the high-level library: tilings, and sizes of scratch.
#pragma once

#include <iostream>  // which hosts count on, as the vendor's headers bring it

#include "ascsim/library/matmul_tilers.h"
#include "ascsim/library/formula_sizes.h"
#include "ascsim/library/quantisation_sizes.h"
#include "ascsim/library/host_axes.h"
#include "ascsim/library/host_rows.h"
#include "tiling/platform/platform_ascendc.h"
