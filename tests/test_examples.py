"""Steering by named rows and by pairs."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_mutual_info_score as ami

import skyclust
from tests.tables import PENGUINS, all_labels, blobs
from tests.texts import tickets

SPECIES = {0: "Adelie", 40: "Adelie", 160: "Gentoo", 200: "Gentoo", 280: "Chinstrap", 320: "Chinstrap"}


def names_of(clustering):
    return clustering.names_of(clustering.labels)


def assert_kept(result, examples=(), together=(), apart=()):
    for clustering in result:
        labels = clustering.labels
        assert {row: names_of(clustering)[row] for row in examples} == dict(examples)
        assert all(labels[first] == labels[second] >= 0 for first, second in together)
        assert all(labels[first] != labels[second] for first, second in apart)


@pytest.fixture(scope="module")
def four():
    X, truth = blobs(240, 3, 4)
    return X, truth, skyclust.explore(X)


def test_the_same_table_follows_whichever_grouping_is_named(penguin_result, penguins):
    by_species = penguin_result.refine(examples=SPECIES)
    assert_kept(by_species, SPECIES)
    assert max((names_of(one) == penguins["species"]).mean() for one in by_species) > 0.95
    sexes = penguins.groupby(["species", "sex"]).head(2)["sex"].dropna().to_dict()
    assert (names_of(penguin_result.refine(examples=sexes, n_clusters=2)[0]) == penguins["sex"]).mean() > 0.9


@pytest.mark.parametrize("examples", [{0: "a"}, {0: "a", 4: "a", 1: "b"}])
def test_groups_with_no_example_stay_and_are_asked_about(four, examples):
    _, truth, result = four
    steered = result.refine(examples=examples)
    assert_kept(steered, examples)
    assert ami(truth, steered[0].labels) == pytest.approx(1)
    unnamed = {0, 1, 2, 3} - set(truth[list(examples)])
    assert set(truth[steered.rows_to_name[: len(unnamed)]]) == unnamed and not {*steered.rows_to_name} & {*examples}


def test_one_name_joins_two_clusters_and_two_names_cut_one(four):
    X, truth, result = four
    assert ami(truth.clip(1), result.refine(examples={0: "a", 1: "a"})[0].labels) == pytest.approx(1)
    by_side = np.flatnonzero(truth == 0)[np.argsort(X[truth == 0, 0])].tolist()
    names = names_of(result.refine(examples=dict.fromkeys(by_side[:4], "low") | dict.fromkeys(by_side[-4:], "high"))[0])
    assert np.mean(names[by_side[:20]] == "low") > 0.7 and np.mean(names[by_side[-20:]] == "high") > 0.7
    assert not {"low", "high"} & set(names[truth > 0])


def test_a_name_follows_a_ring():
    X, truth = make_circles(400, noise=0.03, factor=0.4, random_state=0)
    examples = {int(np.argmax(truth == ring)): f"ring {ring}" for ring in (0, 1)}
    assert ami(truth, skyclust.explore(X, examples=examples)[0].labels) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(6))
def test_any_hints_that_agree_are_kept_by_every_clustering_and_its_model(penguin_result, seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice(344, 14, replace=False).tolist()
    examples = {row: f"name {rng.integers(3)}" for row in rows[: 2 * (seed % 3)]}
    together, apart = [rows[4:6], rows[5:7], rows[8:10]], [rows[6:9:2], rows[10:12], [rows[0], rows[12]]]
    result = penguin_result.refine(examples=examples, together=together, apart=apart)
    assert_kept(result, examples, together, apart)
    assert (result.predict(PENGUINS) == all_labels(result)).all()


def test_rows_outside_the_sample_are_searched_once_named():
    X, truth = blobs(9000, 4, 3)
    X[-3:] += 60
    X[-4] = np.nan
    result = skyclust.explore(X)
    outside = np.setdiff1d(np.arange(8000), result.candidates.rows)
    examples = {int(row): f"group {truth[row]}" for row in outside[truth[outside] > 0][:6]}
    examples |= dict.fromkeys(range(8997, 9000), "far")
    steered = result.refine(examples=examples | {8996: "blank"})
    assert_kept(steered, examples)
    assert set(examples) <= set(steered.candidates.rows) and "no value" in steered.notes[-1]
    assert ami(truth[:-4], steered[0].labels[:-4]) > 0.99 and "far" not in names_of(steered[0])[:-3]


def test_of_contradictory_hints_the_first_wins_with_a_note(four):
    X = np.vstack([four[0], four[0][:1]])
    result = skyclust.explore(X, examples={0: "a", 240: "b", 1: "c"}, together=[(0, 1), (2, 3)], apart=[(3, 2)])
    assert_kept(result, {0: "a", 240: "a", 1: "c"}, together=[(2, 3)])
    assert len([note for note in result.notes if "contradictory" in note]) == 3 and "(row 241)" in result.notes[-3]


def test_a_partly_filled_column_gives_the_examples_and_shapes_nothing(penguins):
    table = penguins.drop(columns="species").assign(kind=pd.Series(SPECIES | {40: " adelie"}))
    result = skyclust.explore(table, examples="kind", outcome="year")
    assert_kept(result, SPECIES)
    assert result.examples == SPECIES and result.roles["kind"] == "ignore"


def test_hints_and_names_last_through_edits_saving_and_further_steps(four, tmp_path):
    X, truth, result = four
    edited = result.refine(examples={0: "a"}, apart=[(1, 2)])[0]
    edited = edited.rename({"a": "first", int(edited.labels[3]): "last"}).result
    edited.save(tmp_path / "run.skyclust")
    for earlier in (edited, skyclust.load(tmp_path / "run.skyclust", X), pickle.loads(pickle.dumps(edited))):
        later = earlier.refine(examples={1: "second"}, table=X)
        assert_kept(later, {0: "first", 1: "second"}, apart=[(1, 2)])
        assert set(names_of(later[0])[truth == 3]) == {"last"}
    assert_kept(later.refine(like=0), {0: "first", 1: "second"})
    assert_kept(later.refine(examples={1: "first"}), {0: "first", 1: "first"})


@pytest.mark.parametrize("examples", [None, {0: "a", 1: "b"}])
@pytest.mark.parametrize("count", [2, 6, 23])
def test_a_step_can_ask_for_another_count(four, examples, count):
    result = four[2].refine(like=0, n_clusters=count, examples=examples)
    assert {clustering.n_clusters for clustering in result} == {count}
    assert_kept(result, examples or {})


def test_naming_a_row_of_a_liked_clustering_leaves_its_edits_in_place(four):
    edited = four[2].refine(n_clusters=4)[0].merge([0, 1])
    steered = edited.result.refine(like=0, examples={int(edited.labels.argmax()): "a"})
    assert ami(edited.labels, steered[0].labels) == pytest.approx(1)
    assert steered.refine(examples=dict.fromkeys(steered.examples)).examples == {}


def test_examples_choose_between_a_tables_text_and_its_numbers():
    table, *truths = tickets()
    result = skyclust.explore(table)
    for truth in truths:
        examples = {int(row): f"kind {own}" for own in set(truth) for row in np.flatnonzero(truth == own)[:3]}
        steered = result.refine(examples=examples)
        assert_kept(steered, examples)
        assert ami(truth, steered[0].labels) > 0.9 and (steered[0].predict(table) == steered[0].labels).all()


def test_asking_again_for_something_else_never_leads_back(penguin_result):
    result, seen = penguin_result, []
    for _ in range(4):
        assert all(ami(result[0].labels, earlier) < 0.9 for earlier in seen)
        seen.append(result[0].labels)
        result = result.refine(unlike=0)


def test_many_steps_do_not_grow_the_pool(four):
    result, sizes = four[2], []
    for step in range(6):
        result = result.refine(like=min(step, len(result) - 1))
        sizes.append(len(result.candidates) - len(four[2].candidates))
    assert max(sizes) < 65 + 2 * sizes[0] + 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": {240: "a"}}, "no row 240"),
        ({"examples": {10**30: "a"}}, "no row"),
        ({"examples": {-1: "a"}}, "at least 0"),
        ({"examples": {0: " "}}, "some text"),
        ({"examples": ["a"]}, "must be a dict"),
        ({"examples": "x1"}, "took part"),
        ({"together": (1, 2)}, "takes pairs"),
        ({"examples": {0: "a", 1: "b", 2: "c"}, "n_clusters": 2}, "3 names"),
    ],
)
def test_bad_hints_are_named(four, options, message):
    with pytest.raises(skyclust.InputError, match=message):
        four[2].refine(**options)


def test_a_page_without_rows_does_not_say_which_were_named(four):
    result = four[2].refine(examples={123: "a"})
    assert "123: 'a'" in result.html() and "123: 'a'" not in result.html(include_rows=False)


def test_the_command_takes_the_row_numbers_that_it_prints(run):
    printed = run("explore", PENGUINS, "--example", "2=Adelie", "--example", "162=Gentoo", "--out", "one").output
    row = printed.split("Most useful to name next: rows ")[1].split(",")[0]
    words = "one/result.skyclust", PENGUINS, "--example", f"{row}=Next", "--apart", "3,200", "--out", "two"
    document = json.loads(run("refine", *words, "--json").output)
    result = skyclust.load("two/result.skyclust")
    assert_kept(result, {0: "Adelie", 160: "Gentoo", int(row) - 2: "Next"}, apart=[(1, 198)])
    assert document["rows_to_name"] == result.rows_to_name
    assert "no row '1'" in run("explore", PENGUINS, "--together", "1,2", status=2).output
