"""The settings of a match and what it learnt, as plain data that holds no record's values."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from workbench.errors import WorkbenchError
from workbench.matching.arrays import Floats
from workbench.matching.fields.comparator import Level

Share = Annotated[float, msgspec.Meta(gt=0, le=1)]
_SUFFIXES = (".yaml", ".yml", ".json")


class FieldWeights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How often each level of agreement is seen, in duplicates and in other pairs."""

    in_matches: dict[str, Share]
    by_chance: dict[str, Share]

    @staticmethod
    def of(levels: Sequence[Level], *both: Floats) -> "FieldWeights":
        def named(shares: Floats) -> dict[str, float]:
            return {level.words: float(f"{share:.4g}") for level, share in zip(levels, shares, strict=True)}

        return FieldWeights(*map(named, both))

    def shares(self, levels: Sequence[Level]) -> tuple[Floats, Floats]:
        """A level that the model does not know has its usual shares."""
        return (
            np.array([self.in_matches.get(level.words, level.in_matches) for level in levels]),
            np.array([self.by_chance.get(level.words, level.by_chance) for level in levels]),
        )


class NameWeights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Of the general model."""

    even_similarity: Share
    """The similarity of two names at which a match is as likely as not."""
    fields: dict[str, FieldWeights]


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    fields: dict[str, FieldWeights]
    """Of the model for people."""
    odds: dict[str, Annotated[float, msgspec.Meta(gt=0)]]
    """Of each hypothesis against strangers, for two records taken at random."""
    names: NameWeights | None = None
    correction: dict[str, float] | None = None
    """What answers taught, in log odds for each feature of a pair."""

    def check(self, fields: Mapping[str, Sequence[Level]]) -> None:
        for name, levels in fields.items():
            if name in self.fields and self.fields[name].in_matches.keys() != {
                level.words for level in levels
            }:
                raise WorkbenchError(
                    f"The model's weights for {name} are of another kind of column. Fit it again."
                )
        if "duplicates" not in self.odds:
            raise WorkbenchError("The model has no odds for duplicates. Fit it again.")


class MatchModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Without `weights` it holds settings only, and the weights are fitted to the table."""

    format: Literal[1, 2] = 2
    kinds: dict[str, str] = {}
    names: list[str] | None = None
    """The columns that say what a record is called, if it names no person."""
    columns: dict[str, dict[str, str]] = {}
    """For each source, the columns that were paired with one of another name."""
    break_groups: list[str] = []
    decisive: list[str] = []
    veto: list[str] = []
    weights: Weights | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        from workbench.plain_yaml import dump_plain

        if checked_suffix(path) == ".json":
            content = msgspec.json.format(msgspec.json.encode(self))
        else:
            content = dump_plain(msgspec.to_builtins(self)).encode()
        try:
            Path(path).write_bytes(content)
        except OSError as error:
            raise WorkbenchError(f"Cannot write the match model {path}: {error.strerror}.") from error

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "MatchModel":
        import yaml

        from workbench.plain_yaml import load_plain

        try:
            as_json, content = checked_suffix(path) == ".json", Path(path).read_bytes()
            plain = msgspec.json.decode(content) if as_json else load_plain(content, deepest=8)
            if (
                isinstance(plain, dict)
                and plain.get("format", 1) == 1
                and isinstance(plain.get("weights"), dict)
            ):
                # Format 1 has no general model, so that is fitted to the table.
                plain["weights"].pop("even_similarity", None)
                plain["format"] = 1
            return msgspec.convert(plain, MatchModel)
        except OSError as error:
            raise WorkbenchError(f"Cannot read the match model {path}: {error.strerror}.") from error
        except (msgspec.MsgspecError, yaml.YAMLError) as error:
            problem = " ".join(str(error).split())
            raise WorkbenchError(
                f"{path} is not a match model: {problem}. Mend it, or save it again."
            ) from error


def checked_suffix(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise WorkbenchError(f"The name of a match model must end in .yaml or .json, and {path} does not.")
    return suffix
