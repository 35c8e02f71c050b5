"""The key in each row of an audit sheet. It alone is read back beside the label, since a spreadsheet may
reorder rows, drop some, and turn an id such as 007 or MARCH1 into a number or a date."""

import re
from dataclasses import dataclass
from zlib import crc32

from hierviz.deployment.policy import Policy
from hierviz.deployment.policy_file import checksum_of

KEY, LABEL = "audit_key", "true_class"
MIXED = "mixed"
"""The label of a pooled group with several classes, which no promise is about."""
_FORM = re.compile(r"k((?:[0-9]{1,15}-){5})([0-9a-f]{8})")


@dataclass(frozen=True)
class Key:
    number: int
    """The place in the random order of its tier's or branch's examples, from 1."""
    node: int
    available: int
    """The new examples of that tier or branch."""
    total: int
    draw: int
    """The same for sheets of one seed and one set of answers."""

    def text(self, fingerprint: str) -> str:
        numbers = "".join(f"{number}-" for number in vars(self).values())
        return f"k{numbers}{_seal(numbers, fingerprint)}"


def key_in(text: str, fingerprint: str) -> Key | None:
    """None unless it is a whole key of this policy."""
    found = _FORM.fullmatch(text.lower())
    if found is None or found[2] != _seal(found[1], fingerprint):
        return None
    return Key(*map(int, found[1].split("-")[:-1]))


def is_key(text: str) -> bool:
    return _FORM.fullmatch(text.lower()) is not None


def fingerprint_of(policy: Policy) -> str:
    """It is the same however often the same deployment is exported."""
    evidence = {name: policy.evidence.get(name) for name in ("metric", "target", "calibration", "held_out")}
    return checksum_of({"ids": policy.tree.ids, "threshold": policy.threshold, **evidence})


def _seal(numbers: str, fingerprint: str) -> str:
    return f"{crc32((fingerprint + numbers).encode()):08x}"
