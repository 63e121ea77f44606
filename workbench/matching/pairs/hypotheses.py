"""The reasons why two people's records can look alike.

A model that knows only "the same" and "strangers" counts a household's surname, street, town and phone as
four proofs. Here the household is a rival explanation of all four, and only what tells people apart decides.
"""

from collections.abc import Collection
from typing import NamedTuple

from workbench.matching.fields.kinds import PERSON, Role


class Hypothesis(NamedTuple):
    name: str
    matches: bool
    usual: float
    """Pairs of this hypothesis for each pair of duplicates, until the data says otherwise."""
    shares: dict[Role, float]
    """How often a field has one true value for both. Unlisted: always in a match, otherwise never."""
    needs: tuple[tuple[Role, ...], ...] = ()
    """The table must have one role of each tuple."""
    fixed: bool = False
    """They look just like duplicates with one wrong field, so the table cannot say how common they are."""
    avoids: tuple[Role, ...] = ()
    """They have all of these in common less often than chance would have it."""

    def share(self, role: Role) -> float:
        return self.shares.get(role, float(self.matches))


_CONTACT: tuple[Role, ...] = ("street", "locality", "phone", "email")
_HOME: dict[Role, float] = {
    "street": 1, "place": 1, "locality": 1, "phone": 0.75, "email": 0.04, "identifier": 0.001, "trait": 0.3,
    "organisation": 0.1,
}  # fmt: skip

HYPOTHESES = (
    Hypothesis("duplicates", True, 1, {}),
    Hypothesis(
        "duplicates at two addresses", True, 0.1,
        {"street": 0, "place": 0, "locality": 0.25, "phone": 0.4},
        (("street",), (*PERSON, "identifier", "email")),
    ),
    Hypothesis(
        "one household", False, 0.3,
        {**_HOME, "surname": 0.75, "middle": 0.1},
        (PERSON, _CONTACT), avoids=PERSON,
    ),
    Hypothesis(
        "parent and child of one name", False, 0.006,
        {**_HOME, "given": 1, "surname": 1, "gender": 1, "middle": 0.5},
        (PERSON, _CONTACT), fixed=True,
    ),
    Hypothesis(
        "strangers of one birth date", False, 0.02,
        {"birth": 1, "locality": 0.9, "trait": 0.3},
        (PERSON, ("birth",)),
    ),
    Hypothesis(
        "colleagues", False, 0.3,
        {"organisation": 1, "website": 1, "place": 0.8, "street": 0.8, "locality": 0.9,
         "phone": 0.5, "email": 0.05, "trait": 0.5},
        (PERSON, ("organisation",)),
    ),
)  # fmt: skip


def hypotheses_for(roles: Collection[Role]) -> list[Hypothesis]:
    return [
        hypothesis
        for hypothesis in HYPOTHESES
        if all(any(role in roles for role in some) for some in hypothesis.needs)
    ]
