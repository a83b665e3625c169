"""Latitude with longitude, as one point on the sphere."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError
from skyclust.columns.kind import Column, Fitted, Inspection, Reader, Variable, words_in
from skyclust.columns.kinds.number import Number

_LATITUDE, _LONGITUDE = re.compile(r"\blat(?:itude)?\b"), re.compile(r"\b(?:lon|lng|long|longitude)\b")


@dataclass(frozen=True)
class Latitude(Number):
    kind, role, holds, grades = "latitude", "latitude", "latitudes", ("southern", "middle", "northern")

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return False


@dataclass(frozen=True)
class Longitude(Latitude):
    kind, role, holds, grades = "longitude", "longitude", "longitudes", ("western", "middle", "eastern")


@dataclass(frozen=True)
class Place(Column):
    longitude: str = ""
    """The name of the second column."""

    kind, role, holds = "place", "latitude", "places on the globe"

    @classmethod
    def combine(cls, fitted: list[Fitted], fixed: set[str]) -> list[Fitted]:
        def halves(kind: type[Number], name: re.Pattern[str], limits: tuple[float, float]) -> dict[str, Fitted]:
            """By the rest of their names. Those that the user named pair up in the order of the table."""
            found: dict[str, Fitted] = {}
            for column, values in fitted:
                is_given = type(column) is kind
                if is_given or (
                    type(column) is Number and column.name not in fixed and name.search(words_in(column.name))
                ):
                    if limits[0] <= np.nanmin(values) and np.nanmax(values) <= limits[1]:
                        rest = name.sub("", words_in(column.name)) if name.search(words_in(column.name)) else ""
                        found[rest + "+" * (rest in found)] = column, values
                    elif is_given:
                        raise InputError(
                            f"{column.name!r} is no {kind.role}: it is not within {limits[0]} to {limits[1]}."
                        )
            return found

        latitudes, longitudes = halves(Latitude, _LATITUDE, (-90, 90)), halves(Longitude, _LONGITUDE, (-180, 360))
        pairs = [(latitudes[rest], longitudes[rest]) for rest in latitudes if rest in longitudes]
        pairs = pairs or list(zip(latitudes.values(), longitudes.values(), strict=False))[: len(latitudes) == 1]
        paired = {column.name for pair in pairs for column, _ in pair}
        rest = [one for one in fitted if one[0].name not in paired]
        if lone := [column for column, _ in rest if isinstance(column, Latitude)]:
            raise InputError(f"Column {lone[0].name!r} is a {lone[0].role}, so another must be the place's other half.")
        return rest + [(cls(one.name, other.name), _whole(y, x)) for (one, y), (other, x) in pairs]

    @property
    def roles(self) -> dict[str, str]:
        return {self.name: "latitude", self.longitude: "longitude"}

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return Latitude(self.name), Longitude(self.longitude)

    def read(self, reader: Reader) -> Floats:
        return _whole(*(variable.read(reader) for variable in self.variables))

    def features(self, values: Floats) -> Floats:
        """In degrees of a great circle."""
        north, east = np.radians(values).T
        return np.degrees(np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]))

    def settings(self) -> dict[str, Any]:
        return {"longitude": self.longitude}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, settings["longitude"])


def _whole(north: Floats, east: Floats) -> Floats:
    """Off the globe, a number is a code."""
    return np.column_stack([np.where(np.abs(north) <= 90, north, np.nan), np.where(np.abs(east) <= 360, east, np.nan)])
