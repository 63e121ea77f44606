"""Amounts, durations and coordinates, compared by how far apart they are."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.matching.arrays import Floats, Ints
from workbench.matching.fields import strings
from workbench.matching.fields.comparator import Comparator, Level
from workbench.matching.fields.strings import Texts

DURATION = r"^(?:(?P<hours>\d{1,2}):)?(?P<minutes>\d{1,3}):(?P<seconds>\d\d)$"
_EARTH_KM = 6371


def with_leading_zeros(values: Texts) -> Texts:
    """Without its point, .25 would be 25."""
    return pc.replace_substring_regex(values, r"(^|[ (:])[.,](\d)", r"\10.\2")


def numbers_in(values: Texts) -> Floats:
    """The first number of each value, or NaN. A duration such as 3:41 gives its seconds."""

    def read(texts: Texts) -> Floats:
        known = pc.if_else(strings.lengths(texts) > 0, texts, pa.scalar(None, strings.TEXT))
        return np.asarray(pc.cast(known, pa.float64()).to_numpy(zero_copy_only=False))

    values = with_leading_zeros(values)
    ungrouped = pc.replace_substring_regex(values, r"^(\D*[1-9]\d{0,2}),(\d{3})(\.\d+)?(\D*)$", r"\1\2\3")
    found = pc.extract_regex(pc.replace_substring(ungrouped, ",", "."), r"(?P<n>-?[0-9]{1,30}(?:\.[0-9]+)?)")
    hours, minutes, seconds = (read(pc.extract_regex(values, DURATION).field(at)) for at in range(3))
    duration = np.nan_to_num(hours) * 3600 + minutes * 60 + seconds
    return np.where(np.isnan(duration), read(found.field("n")), duration)


def _written(numbers: Floats) -> Texts:
    return pc.cast(pa.array(numbers, from_pandas=True), strings.TEXT).fill_null("")


class Number(Comparator):
    LEVELS = (
        Level("the same", "same", 0.65, 1e-2),
        Level("within 2%", "close", 0.1, 2e-2),
        Level("within 10%", "weak", 0.08, 6e-2),
        Level("within a third", "weak", 0.07, 0.15),
        Level("different", "different", 0.1, 1),
    )
    ROUNDED, NEAR = 1, 3

    def __init__(self, values: Texts, master: object = None) -> None:
        super().__init__(values)
        self.numbers = np.asarray(pc.cast(values, pa.float64()))

    @staticmethod
    def clean(values: Texts) -> Texts:
        return _written(numbers_in(values) + 0.0)

    def grade(self, left: Ints, right: Ints) -> Ints:
        one, other = self.numbers[left], self.numbers[right]
        apart = np.abs(one - other) / np.maximum(np.abs(one), np.abs(other))
        return np.asarray(1 + np.digitize(apart, [0.02, 0.1, 1 / 3]))


class Coordinates(Comparator):
    """A latitude and a longitude in decimal degrees, with a semicolon between them."""

    LEVELS = (
        Level("the same", "same", 0.5, 1e-5),
        Level("within 200 m", "close", 0.18, 1e-5),
        Level("within 2 km", "close", 0.18, 1e-4),
        Level("within 10 km", "weak", 0.09, 1e-3),
        Level("within 50 km", "weak", 0.03, 1e-2),
        Level("far apart", "different", 0.02, 1),
    )
    NEARBY = 2

    def __init__(self, values: Texts, master: object = None) -> None:
        super().__init__(values)
        parts = np.asarray(pc.cast(pc.split_pattern(values, ";").flatten(), pa.float64()))
        north, east = np.radians(parts.reshape(-1, 2).T)
        self.points = _EARTH_KM * np.column_stack(
            [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
        )
        """In space, in km."""

    @staticmethod
    def clean(values: Texts) -> Texts:
        found = pc.extract_regex(values, r"^(?P<north>[^;]*);(?P<east>.*)$")
        north, east = (np.round(numbers_in(found.field(at)), 5) + 0.0 for at in range(2))
        # 0, 0 is where a failed geocoder puts everything.
        known = (np.abs(north) <= 180) & (np.abs(east) <= 360) & ((north != 0) | (east != 0))
        both = pc.binary_join_element_wise(_written(north), _written(east), pa.scalar(";", strings.TEXT))
        return strings.blanked(both, ~known)

    def grade(self, left: Ints, right: Ints) -> Ints:
        km = np.linalg.norm(self.points[left] - self.points[right], axis=1)
        return np.asarray(1 + np.digitize(km, [0.2, 2, 10, 50]))
