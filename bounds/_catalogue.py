"""Every claim by name, in the order of definition."""

from collections.abc import Mapping
from types import MappingProxyType

from mbr_regret.bounds import _independent, _published, _repairs, _sound
from mbr_regret.bounds._claim import Claim

CLAIMS: Mapping[str, Claim] = MappingProxyType(
    {
        value.name: value
        for module in (_published, _repairs, _sound, _independent)
        for value in vars(module).values()
        if isinstance(value, Claim)
    }
)
