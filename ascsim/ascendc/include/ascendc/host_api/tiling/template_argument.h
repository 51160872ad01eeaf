// These declare a kernel's template arguments to the vendor's build. Here the user names the instance: entry="k<1, 2>".
#pragma once

#define ASCENDC_TPL_ARGS_DECL(...) static_assert(true)
#define ASCENDC_TPL_SEL(...) static_assert(true)
