// DumpTensor, on raw pointers.
#pragma once

#include "kernel_operator.h"

#define ASCSIM_RAW_DUMP(name, IN)                                   \
    template <class T>                                              \
    void name(T* pointer, uint32_t label, uint32_t count) {         \
        AscendC::DumpTensor(ASCSIM_IN_##IN(pointer), label, count); \
    }

ASCSIM_RAW_DUMP(asc_dump_gm, GM)
ASCSIM_RAW_DUMP(asc_dump_ubuf, UB)
ASCSIM_RAW_DUMP(asc_dump_l1buf, L1)
ASCSIM_RAW_DUMP(asc_dump_cbuf, L0C)
