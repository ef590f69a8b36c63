"""The patterns of the known messages as regular expressions."""

from __future__ import annotations

import re
from functools import cache

# Wider than a well-formed target, so that a wrong name such as gfx9010 is quoted whole.
TARGET = (
    r"gfx(?:[0-9]{1,2}(?:-[0-9])?-generic|[1-9][0-9a-f]{2,4}(?:-strict)?)"
    r"(?::(?:sramecc|xnack)[+-])*(?![0-9a-z])"
)

# A target, or a group of them as messages name it: gfx94x, GFX12, MI300, CDNA3.
_FAMILY = r"\b(?:gfx[0-9]{1,4}[0-9a-z]*|MI-?[1-4][0-9x]{2}\w*|[CR]DNA[0-9]?\b)"

# Targets with only separators, quotes or a flag between them.
_BETWEEN = r"(?:(?:or|and|true|native)\W{1,4}|offload-arch=|amdgpu-target=)"
LISTED = rf"(?:{TARGET}|amdgcnspirv)"
_LIST = rf"{LISTED}(?:(?:\W{{1,6}}{_BETWEEN}?){LISTED})*"

# A GPU as it is sold, or its PCI id. The support data says which target that is, if any.
_PRODUCT = (
    r"\b(?:RX ?(?:Vega ?\d\d|\d{3,4}(?: ?(?:XTX|XT|GRE)|[MS])?)|[5679]\d\d0 ?(?:XTX|XT|GRE)"
    r"|Radeon(?: ?\(TM\))? (?:AI )?(?:PRO )?(?:VII|\d{3,4}[MS]|(?:WX ?|[WVR])\d{3,4}X?)"
    r"|MI\d{2,3}[AX]?|(?:0x)?1002:(?:0x)?[0-9a-f]{4})\b"
)

# What stands before the number of one of HIP's errors.
_HIP_STATUS = (
    r"\b(?:hipError(?:_t)?"
    r"|(?:HIP|ROCm)\]?:? *(?:(?:runtime|API|call) )?(?:error|failure|failed|Code)"
    r"|hip[A-Z]\w+(?:\([^\n]{0,80}\))?\W{1,3}(?:failed|returned|error|status))"
    r"(?:\W{1,3}(?:with|error|code|status))*\W{1,4}"
)

_SHORTHANDS = {
    "<target>": f"(?P<target>{TARGET})",
    "<gfx>": TARGET,
    "<family>": _FAMILY,
    "<list>": _LIST,
    "<product>": _PRODUCT,
    "<hip-status>": _HIP_STATUS,
}


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """A pattern of the data. Of the shorthands, only <target> captures what it matches."""
    for name, expansion in _SHORTHANDS.items():
        pattern = pattern.replace(name, expansion)
    return re.compile(pattern, re.IGNORECASE)
