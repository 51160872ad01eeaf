"""The C++ of the lane-by-lane routines and of their sizes, as uses of the macros that our headers define."""

import re

from ascsim.library.formulas import FORMULAS
from ascsim.library.formulas.sizes import FACTORS
from ascsim.library.formulas.table import Form

_FORMS_OF_950 = Form.TEST, Form.OF_TWO
_OWN_SIZES = {"Exp", "Gelu", "Round", "Silu", "SwiGLU", "Swish"}  # whose calls take other arguments

_OF_ACTIVATIONS = "geglu gelu reglu sigmoid silu swiglu swish"
_FILES = [
    *(("activation", name) for name in _OF_ACTIVATIONS.split()),
    *(("math", name) for name in map(str.lower, FACTORS) if name not in _OF_ACTIVATIONS.split()),
    ("math", "power"),
    *(("quantization", f"ascend_{name}") for name in ("quant", "dequant", "antiquant")),
]
_OTHER_NAMES = {
    "kernel_operator.h": ["adv_api/{}/{}.h", "lib/{}/{}.h", "lib/{}/kernel_operator_{}_intf.h"],
    "tiling/tiling_api.h": ["tiling/{}/{}_tiling.h", "adv_api/{}/{}_tiling.h", "lib/{}/{}_tiling.h"],
}

HEADERS = {
    **{
        pattern.format(*file): [f'#include "{header}"']
        for header, patterns in _OTHER_NAMES.items()
        for pattern in patterns
        for file in _FILES
    },
    "ascsim/generated/formulas.h": [
        f"ASCSIM_FORMULA_{each.form.name}({each.name})"
        for each in FORMULAS.values()
        if each.form not in (Form.OWN, *_FORMS_OF_950)
    ],
    "ascsim/generated/formulas_of_950.h": [
        f"ASCSIM_FORMULA_{each.form.name}({each.name}, {re.sub('(?<=.)(?=[A-Z])', '_', each.name).upper()})"
        for each in FORMULAS.values()
        if each.form in _FORMS_OF_950
    ],
    "ascsim/generated/sizes_of_950.h": [
        f"ASCSIM_NO_SIZES({name})"
        for name in ("Fma", "Where", *(each.name for each in FORMULAS.values() if each.form in _FORMS_OF_950))
    ],
    "ascsim/generated/formula_sizes.h": [
        f"ASCSIM_{macro}({name}, {number})"
        for number, name in enumerate(FACTORS)
        for macro in ("SIZES_NUMBER", "USUAL_SIZES")[: 1 if name in _OWN_SIZES else 2]
    ],
}
