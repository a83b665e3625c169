"""What can be done on the live page. A step is one public call, so running it and printing it cannot disagree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from skyclust.api.result import Clustering, Result
from skyclust.base.errors import InputError, check_choice, check_whole_number
from skyclust.base.phrases import counted, listed

COLUMN_OPTIONS = ("columns", "exclude", "roles", "outcome", "group_by")
_SEARCHES = ("explore", "refine")


@dataclass(frozen=True)
class Step:
    method: str
    """One of "explore", "refine", "rename", "merge", "split" and "clustering"; or "start", for a given result."""
    label: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    target: int = 0
    """The clustering that is edited, or the candidate that is opened."""
    reading: Mapping[str, Any] = field(default_factory=dict)

    @property
    def starts_afresh(self) -> bool:
        return self.method in ("explore", "start")

    def after(self, result: Result) -> tuple[Result, int]:
        """The next result, and the position of the clustering to show."""
        if self.method == "refine":
            return result.refine(**self.arguments), 0
        owner = (result.candidates if self.method == "clustering" else result)[self.target]
        changed: Clustering = getattr(owner, self.method)(**self.arguments)
        return changed.result, changed.position

    def python(self) -> str:
        if self.method in _SEARCHES:
            call = python_call("skyclust.explore", "table", **self.arguments)
            return f"result = {call if self.method == 'explore' else python_call('result.refine', **self.arguments)}"
        owner = f"result{'.candidates' * (self.method == 'clustering')}[{self.target}]"
        return f"result = {python_call(f'{owner}.{self.method}', *map(repr, self.arguments.values()))}.result"


def _written(value: object) -> str:
    """A name that many rows share is written once."""
    if isinstance(value, dict) and len(value) > 2 and len(names := set(map(repr, value.values()))) == 1:
        return f"dict.fromkeys({list(value)}, {names.pop()})"
    return repr(value)


def python_call(function: str, *words: str, **arguments: object) -> str:
    return f"{function}({', '.join([*words, *(f'{name}={_written(value)}' for name, value in arguments.items())])})"


def position_in(request: Mapping[str, Any], key: str, count: int) -> int:
    if (position := check_whole_number(key, request.get(key), 0)) >= count:
        raise InputError(f"There is no {key} {position}: they run from 0 to {count - 1}.")
    return position


def field_of(request: Mapping[str, Any], key: str, kind: type) -> Any:
    if not isinstance(value := request.get(key), kind):
        raise InputError(f"{key} must be a {kind.__name__}, not {value!r}.")
    return value


def settings_in(request: Mapping[str, Any], key: str, allowed: tuple[str, ...]) -> dict[str, Any]:
    """Only these, since other options of `explore` can name files."""
    for name in (settings := field_of(request, key, dict)):
        check_choice("setting", name, allowed)
    return {name: value for name, value in settings.items() if value not in (None, "", [], {})}


def _rows(request: Mapping[str, Any]) -> list[int]:
    return [check_whole_number("A row", row, 0) for row in field_of(request, "rows", list)]


def step_for(request: Mapping[str, Any], result: Result) -> Step:
    """Any step but a new search of the table."""
    position = position_in(request, "clustering", len(result))
    names, noun = result[position].names, "cluster" if result.has_structure else "segment"

    near: dict[str, Any] = {"like": position}

    def cluster(key: str = "cluster") -> int:
        return position_in(request, key, len(names))

    match request["kind"]:
        case "rename":
            name = field_of(request, "name", str)
            return Step("rename", f"Rename to “{name}”", {"names": {cluster(): name}}, position)
        case "merge":
            pair = [cluster(), cluster("other")]
            return Step("merge", f"Merge {listed([f'“{names[own]}”' for own in pair])}", {"clusters": pair}, position)
        case "split":
            return Step("split", f"Split “{names[cluster()]}”", {"cluster": cluster()}, position)
        case "open":
            candidate = position_in(request, "candidate", len(result.candidates))
            return Step("clustering", f"Open candidate {candidate + 1}", {}, candidate)
        case "count":
            count = check_whole_number("count", request.get("count"), 2)
            return Step("refine", f"Ask for {counted(count, noun)}", near | {"n_clusters": count})
        case "like":
            return Step("refine", f"More like #{position + 1}", near)
        case "unlike":
            return Step("refine", f"Something other than #{position + 1}", {"unlike": position})
        case "name":
            rows, name = _rows(request), field_of(request, "name", str)
            return Step(
                "refine", f"Name {counted(len(rows), 'row')} “{name}”", near | {"examples": dict.fromkeys(rows, name)}
            )
        case "unname":
            rows = _rows(request)
            return Step("refine", f"Take back {counted(len(rows), 'example')}", {"examples": dict.fromkeys(rows)})
        case "together" | "apart" as kind:
            return Step("refine", f"Keep two rows {kind}", near | {kind: [tuple(_rows(request))]})
    raise InputError(f"Unknown request {request['kind']!r}.")
