"""From comparisons to the odds of a match, by the model that fits each pair."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from workbench.matching.arrays import Flags, Floats
from workbench.matching.fields.field import Field, of_people
from workbench.matching.fields.kinds import Role
from workbench.matching.model import NameWeights, Weights
from workbench.matching.pairs.comparison_vectors import Compared
from workbench.matching.pairs.name_weights import NameModel
from workbench.matching.pairs.person_weights import PersonModel


@dataclass
class Scorer:
    """A fitted model, applied to the fields of one table."""

    fields: list[Field]
    weights: Weights
    size: int
    linked: bool = False
    """If each record has at most one partner in a source."""
    least_prior: float = 0
    crowding: Floats | None = None

    def __post_init__(self) -> None:
        self.people = PersonModel(self.fields, self.weights)
        if (lift := self.least_prior / self.people.prior) > 1:
            odds = {name: odds * lift for name, odds in self.weights.odds.items()}
            self.people = PersonModel(self.fields, structs.replace(self.weights, odds=odds))
        self.places: dict[Role, list[int]] = self.people.places
        self.prior = self.people.prior
        self.names: NameModel | None = None
        self.named = np.zeros(self.size, bool)
        """The records that the general model judges: those that name no person."""
        if any(field.names_records for field in self.fields):
            self.names = NameModel(
                self.fields, self.weights.names or NameWeights(0.5, {}), self.linked, self.crowding
            )
            self.named = ~of_people(self.fields, self.size)

    def by_name(self, compared: Compared) -> Flags:
        return np.asarray(self.named[compared.left] & self.named[compared.right])

    def ratios(self, compared: Compared, competing: bool = False) -> Floats:
        """For each field and pair, the factor by which it changes the odds that any two records have."""
        by_name = self.by_name(compared)
        if not self.names or not by_name.any():
            return self.people.ratios(compared)
        ratios = (
            np.empty(compared.levels.shape, np.float32) if by_name.all() else self.people.ratios(compared)
        )
        bits = self.names.bits(compared.take(by_name), competing)
        bits[self.names.at] -= np.log2(self.prior)
        ratios[:, by_name] = np.exp2(bits)
        return ratios

    def odds(self, compared: Compared, competing: bool = False) -> Floats:
        ratios, by_name = self.ratios(compared, competing), self.by_name(compared)
        odds = ratios.prod(axis=0, dtype=np.float64) * self.prior
        return odds if by_name.all() else np.where(by_name, odds, self.people.match_odds(compared, ratios))
