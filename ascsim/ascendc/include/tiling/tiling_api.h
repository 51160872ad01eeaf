// What host code can ask of the high-level library: tilings, and sizes of scratch.
#pragma once

#include "tiling/platform/platform_ascendc.h"
