"""From each released format to the next, as documents. Nothing here knows today's classes."""

from typing import Any

import numpy as np

Document = dict[str, Any]


def _schema_1(fields: list[Document], schema: Document) -> Document:
    def settings(field: Document) -> Document:
        return {
            "number": {"units": None, "codes_below": None, "codes_above": None, "is_flag": False},
            "category": {"levels": field["levels"], "pools_rare": field["pools_rare"], "rare": None},
            "boolean": {"in_digits": False},
            "date": {"order": field["date_order"], "real": [-1e6, 1e7]},
        }[field["kind"]]

    columns = [{"name": field["name"], "kind": field["kind"], "settings": settings(field)} for field in fields]
    return {"columns": columns, "table_columns": schema["source_names"], "decimal": schema["decimal"]}


def _encoder_1(old: Document) -> Document:
    """Version 1 read extreme values as blank, filled each blank from the nearest donor, and labelled every row."""
    nothing, is_known = np.zeros(len(old["weights"])), ~np.isnan(old["donors"])
    means = np.nansum(old["donors"], axis=0) / np.maximum(is_known.sum(axis=0), 1)
    filling = {"donor_weights": old["weights"], "blank_shares": nothing, "is_smooth": nothing > 0, "fewest_known": 0}
    return (
        old
        | filling
        | {"readable": old["wild"], "bulk": np.array([nothing - np.inf, nothing + np.inf]), "means": means}
        | {"roll_up": None}
    )


def _cluster_1(old: Document) -> Document:
    profile = [
        [name, s["text"], s["contrast"], s["mean"], s["quartiles"], s["shares"] and list(s["shares"].items())]
        for name, s in old["profile"].items()
    ]
    conditions = [[one["field"]["name"], one["operator"], one["codes"]] for one in old["rule"]["conditions"]]
    apart = old["stability_word"] != "arbitrary"
    return old | old["rule"] | {"profile": profile, "conditions": conditions, "outcome": None, "apart": apart}


def _explanation_1(old: Document) -> Document:
    return old | {
        "relation": [old["relation"]["kind"], old["relation"]["text"]],
        "columns": [[one["name"], one["separation"], one["is_used"], one["overall"]] for one in old["columns"]],
        "matches": list(old["matches"].items()),
        "clusters": list(map(_cluster_1, old["clusters"])),
        "apart": old["stability_word"] != "arbitrary",
    }


def _from_1(old: Document) -> Document:
    pool, encoder, clusterings = old["pool"], old["encoder"], []
    spaces = {
        name: space["projection"] | {"name": name, "kind": name.split()[0], "points": space["points"]}
        for name, space in pool["spaces"].items()
    }
    main = next(iter(spaces.values()))
    for pick, explanation in zip(old["shortlist"], old["explanations"], strict=True):
        # Version 1 fitted a model in the narrowest space that a candidate was found in, without saying which.
        makers, narrowness = pool["makers"][pick["candidate"]], {"columns": 2, "directions": 1, "continuous": 1}
        recipe = max(makers, key=lambda maker: narrowness.get(spaces[maker[1]]["kind"], 0))
        model = pick["model"] | {"space": spaces[recipe[1]], "overview": main, "label_map": pick["numbering"]}
        model |= {"labels": pool["labels"][pick["candidate"]], "reach": None, "names": [], "edits": []}
        pick["given_names"] = []
        clusterings.append(pick | {"model": model, "recipe": recipe, "explanation": _explanation_1(explanation)})
    unrecorded: Document = {"columns": None, "roles": [], "time_budget": None, "algorithms": [], "labelings": []}
    options = {"strategy": old["strategy"], "exclude": old["left_out"], "random_state": old["seed"]}
    options |= {"metric": "cosine" if main["unit_length"] else "euclidean", "strategy_options": {}, "group_by": None}
    options |= {"text_model": "words"}
    table = {"searched_rows": old["rows"], "left_out": [[name, None] for name in old["left_out"]]}
    return old | {
        "format_version": 2,
        "steering": None,
        "n_first": None,
        "disliked": [],
        "outcome": None,
        "unclustered": [],
        "options": unrecorded | options | old["constraints"],
        "encoder": _encoder_1(encoder) | _schema_1(old["schema"]["fields"], old["schema"]),
        "table": old | table | {"far_cells": np.empty((0, 3), int), "unused": [], "sides": []},
        "described": old["described"] | _schema_1(old["described"]["fields"], old["schema"]),
        "pool": pool
        | {
            "spaces": list(spaces.values()),
            "recipes": pool["makers"],
            "failures": [[one["family"], one["space"], one["error"]] for one in pool["failures"]],
            "judgement": (said := pool["judgement"]) and said | {"merit": said["merit"] + 0.3 * said["exactness"]},
            "ranker_version": pool["judgement"] and "b595ad795ee5",
        },
        "clusterings": clusterings,
        "scores": {"indices": old["indices"], "space": old["scored_in"]},
    }


MIGRATIONS = {1: _from_1}
"""By the version that each starts from."""
