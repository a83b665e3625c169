"""Each cluster in the table's units: the columns that set it apart, its typical rows, and a short name."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints, ratio
from skyclust.base.labels import cluster_sizes, members_by_cluster
from skyclust.columns.fields import Field
from skyclust.explanation.records import Summary
from skyclust.geometry.space import Space
from skyclust.indices.agreement import entropies, mutual_information

_CONTENDERS = 10
_WORTH_NAMING = (0.04, 0.15)


def separation(codes: Ints, labels: Ints) -> Floats:
    """The share of the labels' entropy that each row of codes explains, beyond what chance would."""
    n_codes, n_labels = np.count_nonzero(cluster_sizes(codes + 1), axis=1), len(np.unique(labels))
    entropy = entropies(labels[None])[0]
    chance = np.minimum((n_codes - 1) * (n_labels - 1) / (2 * len(labels)), entropy / 2)
    return np.clip(ratio(mutual_information(labels[None], codes)[0] - chance, entropy - chance), 0.0, 1.0)


def leading_columns(codes: Ints, labels: Ints, separations: Floats) -> list[int]:
    """Up to three columns, each of which adds the most to those before it."""
    contenders = np.argsort(-separations, kind="stable")[:_CONTENDERS].tolist()
    chosen = [contenders.pop(0)]
    cells = codes[chosen[0]] + 1
    for worth in _WORTH_NAMING:
        if not contenders:
            break
        joint = as_ints([np.unique(cells * 64 + codes[column] + 1, return_inverse=True)[1] for column in contenders])
        # Finer cells explain more by chance alone, which labels from other rows measure.
        real, chance = mutual_information(np.array([labels, np.roll(labels, len(labels) // 2)]), joint)
        before = mutual_information(np.array([labels, np.roll(labels, len(labels) // 2)]), as_ints(cells[None]))[:, 0]
        entropy = entropies(labels[None])[0]
        gains = ratio(real - chance, entropy - chance) - ratio(before[0] - before[1], entropy - before[1])
        if gains.max() < worth:
            break
        cells = joint[gains.argmax()]
        chosen.append(contenders.pop(int(gains.argmax())))
    return chosen


_UNIT = re.compile(r"[\s_]*[(\[].*[)\]]$|[\s_](?:[mck]?m|[mk]?g|m?l|m?s|pct|usd|eur)$", re.IGNORECASE)
_NOTABLE = 0.4


def plain_names(names: Sequence[str]) -> dict[str, str]:
    """Column names as words without their unit, wherever that leaves them distinct."""
    plain = {name: _UNIT.sub("", name).replace("_", " ").strip() or name for name in names}
    uses = Counter(plain.values())
    return {name: words if uses[words] == 1 else name for name, words in plain.items()}


def _level_shares(field: Field, values: Floats) -> Floats:
    known = values[~np.isnan(values)].astype(int)
    return ratio(np.bincount(known, minlength=field.n_levels or 2), len(known))


def _category_summaries(field: Field, everyone: Floats, groups: Sequence[Floats]) -> list[Summary]:
    overall, summaries = _level_shares(field, everyone), []
    for shares in (_level_shares(field, values) for values in groups):
        top = int(shares.argmax())
        by_level = {field.text(code): share for code, share in enumerate(shares.tolist()) if share}
        text = f"{shares[top]:.0%} {field.text(top)}" if by_level else "blank"
        summaries.append(Summary(text, float(shares[top] - overall[top]), shares=by_level))
    return summaries


def _number_summary(field: Field, values: Floats, mean: float, spread: float) -> Summary:
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        return Summary("blank", 0.0)
    low, median, high = np.interp(np.array([0.25, 0.5, 0.75]) * (len(known) - 1), np.arange(len(known)), known).tolist()
    digits = 1 - int(np.floor(np.log10(spread or abs(median) or 1.0)))
    shown = [
        field.text(round(value, 0 if field.kind == "date" and spread > 2 else digits)) for value in (median, low, high)
    ]
    contrast = (low + 2 * median + high) / 4 - mean
    text = shown[0] if shown[1] == shown[2] else "{} ({} to {})".format(*shown)
    return Summary(text, contrast / spread if spread else 0.0, float(known.mean()), (low, median, high))


def summaries(field: Field, everyone: Floats, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
    if field.kind in ("category", "boolean"):
        return _category_summaries(field, everyone, groups)
    return [_number_summary(field, values, float(mean), float(spread)) for values in groups]


def _trait(field: Field, words: str, summary: Summary) -> tuple[float, str]:
    """How much a column marks a cluster, and how to say so."""
    if summary.shares:
        level = max(summary.shares, key=summary.shares.__getitem__)
        return 2 * summary.contrast * (summary.shares[level] >= 0.7), f"{words} {level}"
    low, middle, high = ("early", "middle", "late") if field.kind == "date" else ("low", "medium", "high")
    size = abs(summary.contrast)
    word = middle if size < _NOTABLE else high if summary.contrast > 0 else low
    return min(size, 2.0), f"{'very ' if size > 1.75 else ''}{word} {words}"


def cluster_names(
    fields: Sequence[Field], weights: Floats, profiles: Sequence[dict[str, Summary]], words: dict[str, str]
) -> list[str]:
    """Two marking traits each; a third, and then the number, where names would clash."""
    ranked = []
    for profile in profiles:
        traits = [_trait(field, words[field.name], profile[field.name]) for field in fields]
        order = np.argsort(
            [-(size + 0.1) * weight for (size, _), weight in zip(traits, weights, strict=True)], kind="stable"
        )
        ranked.append([traits[place][1] for place in order if weights[place] >= 0.2 * weights.max()])
    short = Counter(", ".join(traits[:2]) for traits in ranked)
    names = [", ".join(traits[: 2 if short[", ".join(traits[:2])] == 1 else 3]) for traits in ranked]
    uses = Counter(names)
    return [f"{name} ({number})" if uses[name] > 1 else name for number, name in enumerate(names)]


_SHOWN = 3


def example_rows(space: Space, labels: Ints) -> list[tuple[Ints, Ints]]:
    """Per cluster, the rows nearest to its centre among their own, and those most among other clusters."""
    nearby = space.neighbours(15).rows
    strangers = (labels[nearby] != labels[:, None]).mean(axis=1)
    examples = []
    for members in members_by_cluster(labels):
        members = members[np.unique(space.first_copies()[members], return_index=True)[1]]
        radii = np.linalg.norm(space.points[members] - np.median(space.points[members], axis=0), axis=1)
        ranked = members[np.lexsort((radii, strangers[members]))]
        count = min(_SHOWN, (len(ranked) + 1) // 2)
        examples.append((ranked[:count], ranked[count:][::-1][:_SHOWN]))
    return examples
