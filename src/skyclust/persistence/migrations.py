"""From each released format to the next, as documents. Nothing here knows today's classes."""

from typing import Any

Document = dict[str, Any]


def _schema_1(fields: list[Document], schema: Document) -> Document:
    def settings(field: Document) -> Document:
        by_kind = {
            "category": {"levels": field["levels"], "pools_rare": field["pools_rare"]},
            "date": {"order": field["date_order"]},
        }
        return by_kind.get(field["kind"], {})

    columns = [{"name": field["name"], "kind": field["kind"], "settings": settings(field)} for field in fields]
    return {"columns": columns, "table_columns": schema["source_names"], "decimal": schema["decimal"]}


def _cluster_1(old: Document) -> Document:
    profile = [
        [name, s["text"], s["contrast"], s["mean"], s["quartiles"], s["shares"] and list(s["shares"].items())]
        for name, s in old["profile"].items()
    ]
    conditions = [[one["field"]["name"], one["operator"], one["codes"]] for one in old["rule"]["conditions"]]
    return old | old["rule"] | {"profile": profile, "conditions": conditions, "outcome": None}


def _explanation_1(old: Document) -> Document:
    return old | {
        "relation": [old["relation"]["kind"], old["relation"]["text"]],
        "columns": [[one["name"], one["separation"], one["is_used"], one["overall"]] for one in old["columns"]],
        "matches": list(old["matches"].items()),
        "clusters": list(map(_cluster_1, old["clusters"])),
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
        model |= {"labels": pool["labels"][pick["candidate"]], "names": [], "edits": []}
        pick["given_names"] = []
        clusterings.append(pick | {"model": model, "recipe": recipe, "explanation": _explanation_1(explanation)})
    unrecorded: Document = {"columns": None, "roles": [], "time_budget": None, "algorithms": [], "labelings": []}
    options = {"strategy": old["strategy"], "exclude": old["left_out"], "random_state": old["seed"]}
    options |= {"metric": "cosine" if main["unit_length"] else "euclidean", "strategy_options": {}}
    return old | {
        "format_version": 2,
        "outcome": None,
        "options": unrecorded | options | old["constraints"],
        "encoder": encoder
        | _schema_1(old["schema"]["fields"], old["schema"])
        | {"blank_beyond": encoder["wild"], "donor_weights": encoder["weights"]},
        "table": old | {"searched_rows": old["rows"], "left_out": [[name, None] for name in old["left_out"]]},
        "described": old["described"] | _schema_1(old["described"]["fields"], old["schema"]),
        "pool": pool
        | {
            "spaces": list(spaces.values()),
            "recipes": pool["makers"],
            "failures": [[one["family"], one["space"], one["error"]] for one in pool["failures"]],
            "ranker_version": pool["judgement"] and "b595ad795ee5",
        },
        "clusterings": clusterings,
        "scores": {"indices": old["indices"], "space": old["scored_in"]},
    }


MIGRATIONS = {1: _from_1}
"""By the version that each starts from."""
