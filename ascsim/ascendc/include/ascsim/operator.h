// What the vendor's build puts before an operator's kernel.
#pragma once

#include "kernel_operator.h"

#include "graph/c_types.h"

// operators/kernel_build.py puts the host's tiling records here, as plain structs.
static_assert(true, "the host's records");
