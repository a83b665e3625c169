"""Saved results: today's schema, and every released format. Never regenerate a released fixture."""

import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import Birch

import skyclust
from tests.tables import PENGUINS, all_labels

SAVED = Path(__file__).parent / "saved"
VERSION_1 = SAVED / "version-1.skyclust"


def digest(content):
    return hashlib.sha256(content if isinstance(content, bytes) else np.asarray(content, "<i4").tobytes()).hexdigest()[
        :16
    ]


def summary(result):
    clusterings = [
        {"labels": digest(one.labels), "title": one.title, "description": one.description}
        | {
            "names": [cluster.name for cluster in one.clusters],
            "rules": [str(cluster.rule) for cluster in one.clusters],
        }
        for one in result
    ]
    return {
        "has_structure": result.has_structure,
        "notes": result.notes,
        "candidates": digest(all_labels(result.candidates)),
        "candidate_descriptions": digest("\n".join(one.description for one in result.candidates).encode()),
        "clusterings": clusterings,
    }


@pytest.mark.parametrize("name", ["mixed", "cosine", "paper"])
def test_version_1_opens_as_it_was_also_after_saving_again(name, tmp_path):
    table, expected = SAVED / f"version-1-{name}.csv.gz", json.loads((SAVED / f"version-1-{name}.json").read_text())
    opened = skyclust.load(SAVED / f"version-1-{name}.skyclust")
    opened.save(tmp_path / "again.skyclust")
    for result in (opened, skyclust.load(tmp_path / "again.skyclust")):
        assert summary(result) == expected and (result.predict(table) == all_labels(result)).all()
        assert (result[0].predict_details(table).labels == result[0].labels).all() and result[0].title in result.html()
    refined = opened.refine(like=1, table=table)
    assert (refined[0].labels == opened[1].labels).all() and len(refined.candidates) > len(opened.candidates)
    assert (refined.predict(table) == all_labels(refined)).all() and refined[0].title in refined.html()


def test_version_2_opens_as_it_was():
    table, expected = SAVED / "version-1-mixed.csv.gz", json.loads((SAVED / "version-2.json").read_text())
    opened, model = (skyclust.load(SAVED / f"version-2{part}.skyclust") for part in ("", "-model"))
    assert summary(opened) == expected and (opened.predict(table) == all_labels(opened)).all()
    assert model.names == opened[0].names and (model.predict(table) == opened[0].labels).all()


def keys_of(document, path=""):
    if isinstance(document, list):
        return {key for item in document for key in keys_of(item, path)}
    if not isinstance(document, dict) or "$array" in document or path.endswith((".recipe", ".recipes")):
        return set()
    return {key for name, item in document.items() for key in {f"{path}.{name}"[1:], *keys_of(item, f"{path}.{name}")}}


def test_the_schema_is_the_documented_one_and_records_every_option(penguins, tmp_path):
    options = {"exclude": ["species"], "roles": [["year", "category"]], "n_clusters": [2, 3, 4], "random_state": 7}
    options |= {"min_cluster_size": 9, "allow_noise": False, "metric": "euclidean", "strategy": "auto"}
    table = penguins.assign(seen=[f"2024-01-{1 + row % 28:02}" for row in range(344)])
    added = {"algorithms": ["kmedoids", Birch()], "labelings": {"mine": penguins["species"]}}
    skyclust.explore(table, **options | added | {"roles": dict(options["roles"])}).save(tmp_path / "run.skyclust")
    with zipfile.ZipFile(tmp_path / "run.skyclust") as saved:
        document = json.loads(saved.read("skyclust.json"))
    assert sorted(keys_of(document)) == (SAVED / "version-2-keys.txt").read_text().split()
    assert (document["format_version"], document["package_version"]) == (2, skyclust.__version__)
    assert document["options"].items() >= options.items() and document["pool"]["ranker_version"]
    assert document["options"]["algorithms"] == ["kmedoids", "Birch()"]


def test_a_loaded_result_selects_again(penguin_result, tmp_path):
    penguin_result.save(tmp_path / "run.skyclust")
    ours, again = (result.select("mmr") for result in (penguin_result, skyclust.load(tmp_path / "run.skyclust")))
    assert (all_labels(ours) == all_labels(again)).all() and ours[1].title == again[1].title


def test_a_version_1_file_opens_whole():
    result = skyclust.load(VERSION_1)
    assert (result.predict(PENGUINS) == all_labels(result)).all()
    assert result[0].title in result.html() and result.has_structure and len(result.candidates) > 100
    assert len(result.select("best", indices=["silhouette"])) == 1
    assert len(result.refine(like=0, table=PENGUINS)) > 1


def rewritten(target, change):
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(change(json.loads(content))) if name.endswith(".json") else content)
    return target


def test_a_newer_or_damaged_file_is_named_as_such(tmp_path):
    with pytest.raises(skyclust.InputError, match="newer skyclust"):
        skyclust.load(rewritten(tmp_path / "new", lambda document: document | {"format_version": 3}))
    whole = VERSION_1.read_bytes()
    damaged = [rewritten(tmp_path / "lacking", lambda document: document | {"pool": {}}), PENGUINS]
    for name, content in (("cut", whole[:5000]), ("empty", b""), ("flipped", whole[:9000] + bytes(64) + whole[9064:])):
        (tmp_path / name).write_bytes(content)
        damaged.append(tmp_path / name)
    for path in damaged:
        with pytest.raises(skyclust.InputError, match="damaged, or is not a saved"):
            skyclust.load(path)


def test_the_archive_is_only_json_and_plain_arrays():
    with zipfile.ZipFile(VERSION_1) as archive:
        arrays = [
            np.load(archive.open(name), allow_pickle=False) for name in archive.namelist() if name != "skyclust.json"
        ]
    assert {array.dtype.kind for array in arrays} <= set("bif")


def test_saving_never_overwrites_the_input(tmp_path):
    table = tmp_path / "birds.csv"
    table.write_bytes(PENGUINS.read_bytes())
    result = skyclust.explore(table)
    for write in (result.save, result.report, skyclust.choose_k(table).report):
        with pytest.raises(skyclust.InputError, match="is an input"):
            write(table)
    assert table.read_bytes() == PENGUINS.read_bytes()
