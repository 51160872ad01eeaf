// The library's tiling records, which a kernel's own tiling may hold.
#pragma once

#include "kernel_operator.h"

#include "ascsim/library/cube_tiling.h"
