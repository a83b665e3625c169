"""The edits of one `export` command. All its options use the numbers from before it, so names track the clusters."""

from collections import Counter
from collections.abc import Sequence

from skyclust.api.result import Clustering, Result
from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted


def chosen_clustering(result: Result, clustering: int | None, candidate: int | None) -> Clustering:
    if clustering is not None and candidate is not None:
        raise InputError("Give --clustering or --candidate, not both.")
    noun, among, number = (
        ("clustering", result, clustering) if candidate is None else ("candidate", result.candidates, candidate)
    )
    if number is not None and not 1 <= number <= len(among):
        raise InputError(f"There is no {noun} {number}: this result has 1 to {len(among)}.")
    return among[(number or 1) - 1].clustering()


def edited(clustering: Clustering, merges: Sequence[str], splits: Sequence[str], names: Sequence[str]) -> Clustering:
    def number(text: str) -> int:
        if not text.strip().isdecimal() or int(text) >= clustering.n_clusters:
            raise InputError(f"There is no cluster {text!r}: this clustering has 0 to {clustering.n_clusters - 1}.")
        return int(text)

    groups = [list(map(number, merge.split(","))) for merge in merges]
    cuts = [(number(cluster), parts or "2") for cluster, _, parts in (split.partition("=") for split in splits)]
    uses = Counter([*(own for group in groups for own in set(group)), *(cluster for cluster, _ in cuts)])
    if twice := [cluster for cluster, count in uses.items() if count > 1]:
        raise InputError(f"Cluster {twice[0]} is in more than one --merge or --split. Give each cluster one edit.")
    if wrong := [name for name in names if "=" not in name]:
        raise InputError(f"--name takes a cluster and its name, as in 0=Loyal, not {wrong[0]!r}.")

    # One row of each cluster, and of each part of a split one, says which number that has by now.
    rows, current = (
        {str(own): int((clustering.labels == own).argmax()) for own in range(clustering.n_clusters)},
        clustering,
    )
    for group in groups:
        current = current.merge([int(current.labels[rows[str(own)]]) for own in group])
    of_parts = [name for name in names if "." in name.partition("=")[0]]
    current = _renamed(current, rows, [name for name in names if name not in of_parts])
    for cluster, parts in cuts:
        if not parts.isdecimal():
            raise InputError(f"--split takes a cluster and a number of parts, as in 0=3, not {f'{cluster}={parts}'!r}.")
        current = current.split(int(current.labels[rows[str(cluster)]]), int(parts))
        for place, part in enumerate(sorted(set(current.labels[clustering.labels == cluster].tolist())), 1):
            rows[f"{cluster}.{place}"] = int((current.labels == part).argmax())
    return _renamed(current, rows, of_parts)


def _renamed(clustering: Clustering, rows: dict[str, int], names: Sequence[str]) -> Clustering:
    new: dict[int, str] = {}
    for key, _, name in (own.partition("=") for own in names):
        if key.strip() not in rows:
            raise InputError(f"There is no cluster {key!r} to name. There are {quoted(rows)}.")
        if new.setdefault(cluster := int(clustering.labels[rows[key.strip()]]), name) != name:
            raise InputError(f"One cluster cannot be called both {new[cluster]!r} and {name!r}.")
    return clustering.rename(new) if new else clustering
