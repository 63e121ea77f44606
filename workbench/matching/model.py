"""The settings of a match and what it learnt, as plain data that holds no record's values."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from workbench.errors import WorkbenchError

Share = Annotated[float, msgspec.Meta(gt=0, le=1)]
_SUFFIXES = (".yaml", ".yml", ".json")


class FieldWeights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How often each level of agreement is seen."""

    in_matches: dict[str, Share]
    by_chance: dict[str, Share]


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    fields: dict[str, FieldWeights]
    odds: dict[str, Annotated[float, msgspec.Meta(gt=0)]]
    """Of each story against strangers, for two records taken at random."""
    even_similarity: Share
    """The similarity of two titles at which a match is as likely as not."""


class MatchModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Without `weights` it holds settings only, and the weights are fitted to the table."""

    format: Literal[1] = 1
    kinds: dict[str, str] = {}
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
            if checked_suffix(path) == ".json":
                return msgspec.json.decode(Path(path).read_bytes(), type=MatchModel)
            return msgspec.convert(load_plain(Path(path).read_bytes(), deepest=8), MatchModel)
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
