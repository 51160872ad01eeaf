// Calls that ascsim lacks, but that template libraries name in code which a kernel may never use. Reaching one is an
// error.
#pragma once

#include "ascsim/wire.h"

#define ASCSIM_LACKING_AS(Name, ...)                \
    template <__VA_ARGS__, class... Arguments>      \
    void Name(const Arguments&...) {                \
        ascsim::call("lacks", ascsim::Text{#Name}); \
    }

#define ASCSIM_LACKING(Name)                \
    ASCSIM_LACKING_AS(Name, class... Types) \
    ASCSIM_LACKING_AS(Name, auto, auto...)  \
    ASCSIM_LACKING_AS(Name, class, auto, auto...)

namespace AscendC {}  // namespace AscendC
