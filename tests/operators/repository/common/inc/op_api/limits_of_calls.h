// A header of the aclnn layer, which a tiling includes too.
#pragma once

constexpr int USUAL_FACTOR = 3;
