"""The user's rules: break groups, vetoes, decisive columns and sources without duplicates."""

from dataclasses import dataclass

import numpy as np

from workbench.matching.arrays import Flags, Ints
from workbench.matching.fields.codes import Category, Code, DecisiveCode, Label
from workbench.matching.fields.field import Field, cleaned
from workbench.matching.fields.kinds import FIELD_KINDS, WATCHED
from workbench.matching.fields.records import Records
from workbench.matching.model import MatchModel
from workbench.matching.pairs.limits import Limits


@dataclass(frozen=True)
class Rules:
    """The numbered values of the columns that the user named."""

    break_groups: dict[str, Ints]
    veto: dict[str, Ints]
    decisive: dict[str, Ints]
    sources: Ints | None
    """Given where a source holds no duplicates."""
    watched: list[str]
    """Also further surnames, such as a maiden name, which are weighed only where the first is blank."""

    @staticmethod
    def read(records: Records, model: MatchModel, fields: list[Field], unique_in_source: bool) -> "Rules":
        def codes(column: str, plain: type[Label]) -> Ints:
            kind = FIELD_KINDS.get(model.kinds.get(column, ""))
            comparator = (
                kind.comparator
                if kind and kind.role != "trait" and kind.comparator is not Category and kind.role != "place"
                else None
            )
            return cleaned(records.text(column), comparator or plain)[0]

        def having(wanted: str) -> list[str]:
            return [column for column, kind in model.kinds.items() if kind == wanted]

        # A field has lost the values that many strangers share, and those must decide nothing.
        weighed = {
            field.columns[0]: field.codes
            for field in fields
            if field.columns == [field.name] and field.kind.private
        }
        return Rules(
            {column: codes(column, Label) + 1 for column in model.break_groups},
            {column: codes(column, Code) for column in model.veto},
            {
                column: weighed[column] if column in weighed else codes(column, DecisiveCode)
                for column in model.decisive
            },
            records.source_codes if unique_in_source else None,
            having(WATCHED) + having("surname")[1:],
        )

    def limits(self) -> Limits:
        exclusive = []
        if self.sources is not None:
            word, bit = np.divmod(self.sources, 63)
            exclusive = [np.where(word == at, np.int64(1) << bit, 0) for at in range(word.max(initial=0) + 1)]
        return Limits(exclusive, [*self.break_groups.values(), *self.veto.values()])

    def proven(self, left: Ints, right: Ints) -> Flags:
        agreeing = [(codes[left] == codes[right]) & (codes[left] >= 0) for codes in self.decisive.values()]
        return np.asarray(np.logical_or.reduce([np.zeros(len(left), bool), *agreeing]))
