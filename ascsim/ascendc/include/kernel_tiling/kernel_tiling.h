// The library's tiling records, which a kernel's own tiling may hold. An operator's host includes this too.
#pragma once

#include "ascsim/library/cube_tiling.h"
#include "ascsim/library/row_terms.h"
