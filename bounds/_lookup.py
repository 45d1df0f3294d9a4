"""Claims as users name them: a built-in name, `file.py:name`, or the `Claim` itself."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mbr_regret._core import InputError, shown, suggestion
from mbr_regret._core.checks import as_list
from mbr_regret._core.files import user_path
from mbr_regret._core.user_code import load_module
from mbr_regret.bounds._assumptions import Assumption
from mbr_regret.bounds._catalogue import CLAIMS
from mbr_regret.bounds._claim import Claim
from mbr_regret.bounds._formula import NamedFormula
from mbr_regret.bounds._inputs import INPUTS

OBSERVATION2 = "observation2"  # it has rows in tables, though it is no `Claim`
_PROBES = 16  # points at which a formula is evaluated for its fingerprint


class NamedClaim(NamedTuple):
    """A claim, with what a stored run needs in order to find it again and to notice a change.

    Attributes:
        address: Its built-in name or `/absolute/file.py:name`; "" if it was passed as an object.
        file_digest: The SHA-256 of that file.
    """

    claim: Claim
    address: str = ""
    file_digest: str = ""

    @property
    def fingerprint(self) -> str:
        """A hash of the file and of the formula's values, which may come from another module.

        A built-in claim has none.
        """
        claim = self.claim
        if is_built_in(claim):
            return ""
        facts = [claim.family, claim.bounded, claim.decoder, float(claim.failure)]
        facts += [[need.name for need in needs] for needs in (claim.assumptions, claim.scope)]
        for step in claim.steps:
            side = step._side()
            facts.append([step.name, step.reason, side and _probed(side)])
        text = repr([self.file_digest, facts, _probed(claim)])
        return hashlib.sha256(text.encode()).hexdigest()[:20]


# Claims in the order given. None stands for Observation 2.
ClaimList = Sequence[NamedClaim | None]


def _probed(formula: NamedFormula) -> list[str]:
    """Return the formula's values at fixed points, rounded so that libraries' versions agree."""
    values = []
    for step in range(1, _PROBES + 1):
        arguments = {}
        for place, name in enumerate(formula.inputs):
            scale = 3.0 ** (1 + step * (2 * place + 1) % (_PROBES + 1))
            is_whole = name in INPUTS and INPUTS[name].domain.whole
            arguments[name] = np.array(scale if is_whole else scale**-0.5)
        try:
            with np.errstate(all="ignore"):
                values.append(f"{float(formula._apply(arguments)):.9g}")
        except (InputError, TypeError):  # these points need not be possible ones
            values.append("undefined")
    return values


def is_built_in(claim: Claim) -> bool:
    return CLAIMS.get(claim.name) is claim


def find_claim(key: str, given: object, names: Collection[str] = CLAIMS) -> NamedClaim:
    """Return the claim that one value of a key names. `names` are those that a message offers."""
    if isinstance(given, Claim):
        return NamedClaim(given, given.name if is_built_in(given) else "")
    if isinstance(given, str) and given in CLAIMS:
        return NamedClaim(CLAIMS[given], given)
    if isinstance(given, str) and ":" in given:
        return _from_file(key, given)
    hint = suggestion(str(given), names)
    raise InputError(
        f"{key}={given} is not allowed: {key} must be your own as file.py:name, or one of "
        f"{', '.join(names)}.{hint}"
    )


def unchanged_claim(address: str, fingerprint: str) -> Claim:
    """Return the claim at an address, for a process that joins a run under way."""
    named = find_claim("claim", address)
    if named.fingerprint != fingerprint:
        raise InputError(f"{address} has changed since the run began.")
    return named.claim


def find_claims(key: str, given: object) -> list[NamedClaim]:
    """Return the claims that one value or a list names, without repeats."""
    return without_repeats(key, [find_claim(key, each) for each in as_list(key, given)])


def find_listed(key: str, given: Iterable[object]) -> ClaimList:
    """Return the claims that a list names, where it may also name Observation 2."""
    names = [*CLAIMS, OBSERVATION2]
    return [None if each == OBSERVATION2 else find_claim(key, each, names) for each in given]


def without_repeats(key: str, found: list[NamedClaim]) -> list[NamedClaim]:
    """Return each claim once. Tables tell claims apart by name, so two may not share one."""
    by_name: dict[str, NamedClaim] = {}
    for each in found:
        first = by_name.setdefault(each.claim.name, each)
        if first.claim is not each.claim and (not each.address or first.address != each.address):
            raise InputError(f"{key} has two claims named {each.claim.name}. Rename one of them.")
    return list(by_name.values())


def _from_file(key: str, address: str) -> NamedClaim:
    home, _, attribute = address.rpartition(":")
    label = f"{key}={address}"
    names, digest = load_module(label, home)
    if attribute not in names:
        own = [
            k for k, value in names.items() if isinstance(value, Claim) and not is_built_in(value)
        ]
        hint = suggestion(attribute, own) or f" Its claims are: {', '.join(own) or 'none'}."
        raise InputError(f"{label}: {home} defines no {attribute or 'such name'}.{hint}")
    claim = names[attribute]
    if not isinstance(claim, Claim):
        raise InputError(
            f"{label}: {attribute} is {shown(claim)}, and must be a Claim(name, formula, ...)."
        )
    if is_built_in(claim):
        return NamedClaim(claim, claim.name)
    if claim.name in (*CLAIMS, OBSERVATION2):
        raise InputError(f"{label}: {claim.name} is a built-in name. Give your Claim another.")
    for needs in (claim.assumptions, claim.scope):
        if not isinstance(needs, Collection) or not all(isinstance(a, Assumption) for a in needs):
            raise InputError(f"{label}: {shown(needs)} must be a tuple of Assumption members.")
    place = user_path(home).absolute() if home.endswith(".py") else home
    return NamedClaim(claim, f"{place}:{attribute}", digest)
