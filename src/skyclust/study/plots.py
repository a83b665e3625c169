"""The studies' figures."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from skyclust.base.arrays import Floats, ratio
from skyclust.base.files import replacing
from skyclust.report.pages import COLOURS
from skyclust.study.running import Row, grouped

_LINES = ("-", "--", ":", "-.")


@contextmanager
def _figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    with rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(path) as temporary:
            figure.savefig(temporary, format="png", dpi=90)


def curves(path: Path, curve: str, points: Sequence[Row]) -> None:
    """The angelic decider is drawn for the two pools that the others are measured against."""
    shown = [
        row
        for row in points
        if "angelic" not in row["method"] or (curve == "coverage" and row["method"].startswith(("auto ", "paper ")))
    ]
    methods, groups = list(grouped(shown, "method")), grouped(shown, "group")
    with _figure(path, 2.2 + 4.6 * len(groups), 5) as figure:
        for axes, ((group,), own) in zip(
            figure.subplots(1, len(groups), squeeze=False)[0], groups.items(), strict=True
        ):
            for method, line in grouped(own, "method").items():
                style, colour = divmod(methods.index(method), len(COLOURS))
                x, y = ([row[name] for row in line] for name in ("x", "tables"))
                axes.step(x, y, _LINES[style % len(_LINES)], where="post", color=COLOURS[colour], label=method[0])
            measure = "best AMI" if curve == "coverage" else "number of results"
            axes.set(title=group, xlabel="x", ylabel=f"Tables with a {measure} above x")
            if curve == "minimality":
                axes.set_xscale("symlog", linthresh=5)
                axes.set_xticks(ticks := [0, 1, 2, 3, 5, 10, 20, 50, 100], map(str, ticks))
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")


def critical_differences(path: Path, ranks: Sequence[Row], tests: Sequence[Row]) -> None:
    """Per distance, the mean ranks. Those in the shaded band do not differ significantly from the best."""
    with _figure(path, 3.4 * len(tests), 6) as figure:
        for axes, test in zip(figure.subplots(1, len(tests), squeeze=False)[0], tests, strict=True):
            own = [row for row in ranks if row["distance"] == test["distance"]]
            axes.axvspan(own[0]["rank"], own[0]["rank"] + test["critical_difference"], color=COLOURS[4], alpha=0.3)
            axes.plot([row["rank"] for row in own], [row["index"] for row in own], "o", color=COLOURS[0])
            axes.set(title=f"{test['distance']}, CD {test['critical_difference']:.2f}", xlabel="Mean rank")
            axes.invert_yaxis()
            axes.grid(axis="y", alpha=0.3)


def error_boxes(path: Path, names: Sequence[str], errors: Floats) -> None:
    with _figure(path, 11, 5) as figure:
        axes = figure.subplots()
        axes.boxplot([column[~np.isnan(column)] for column in errors.T], tick_labels=list(names), showfliers=False)
        axes.set_ylabel("|chosen k - classes|")
        axes.tick_params("x", rotation=90)


def heat_map(path: Path, names: Sequence[str], errors_by_method: Mapping[str, Floats]) -> None:
    means = [ratio(np.nansum(own, axis=0), (~np.isnan(own)).sum(axis=0), np.nan) for own in errors_by_method.values()]
    with _figure(path, 11, 5) as figure:
        axes = figure.subplots()
        figure.colorbar(axes.imshow(means, cmap="viridis_r", aspect="auto"), label="Mean |chosen k - classes|")
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(means)), list(errors_by_method))
