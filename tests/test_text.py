"""A column of sentences has its own results, by its words or by the real sentence model."""

import io
import json
import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from huggingface_hub import hf_hub_download
from sklearn.metrics import adjusted_mutual_info_score as ami

import skyclust
from skyclust.columns import sentences
from skyclust.columns.words import words_of
from tests.texts import messages, tickets

TEXTS, TRUTH = messages()
TABLE = pd.DataFrame({"message": TEXTS})
KEY_WORDS = ["parcel courier tracking delivery", "refund card charged", "password account login", "size fit exchange"]


@pytest.fixture(scope="module")
def result():
    return skyclust.explore(TABLE)


@pytest.fixture(scope="module")
def by_meaning():
    return skyclust.explore(TABLE, text_model="sentences")


@pytest.fixture(scope="module")
def mixed():
    table, *truths = tickets()
    table.loc[:19, "message"] = ""
    return table, *truths, skyclust.explore(table)


def contents(path):
    with zipfile.ZipFile(path) as file:
        return b"".join(map(file.read, file.namelist()))


def test_clusters_are_named_by_their_phrases_and_shown_with_their_texts(result):
    first = result[0]
    assert result.has_structure and ami(TRUTH, first.labels) > 0.97 and result.roles == {"message": "text"}
    assert any("text_model='sentences'" in note for note in result.notes)
    for cluster in first.clusters:
        subject = TRUTH[cluster.typical_rows[0]]
        assert any(word in cluster.name for word in KEY_WORDS[subject].split()), cluster.name
        assert first.typical_texts(cluster.number) == [TEXTS[row] for row in cluster.typical_rows]
        phrases = str(cluster.rule).split('"')[1::2]
        passes = np.array([any(f" {one} " in f" {' '.join(words_of(text))} " for one in phrases) for text in TEXTS])
        assert cluster.rule.coverage == pytest.approx(passes[first.labels == cluster.number].mean())
    assert first.typical_texts(0)[0] in result.html() and first.typical_texts(0)[0] in first.html()
    without_rows = result.html(include_rows=False)
    assert not any(text in without_rows for text in TEXTS)


def test_the_order_of_rows_and_the_threads_change_nothing(result):
    order = np.random.default_rng(0).permutation(len(TABLE))
    assert (skyclust.explore(TABLE.iloc[order], n_jobs=1)[0].labels == result[0].labels[order]).all()


@pytest.mark.parametrize("fixture", ["result", "by_meaning"])
def test_edits_saving_and_predicting_work_unchanged(fixture, request, tmp_path):
    found, (new, truth) = request.getfixturevalue(fixture), messages(60, seed=1)
    found.save(tmp_path / "result.skyclust")
    loaded = skyclust.load(tmp_path / "result.skyclust")
    assert loaded[0].explanation == found[0].explanation
    assert (loaded[0].predict(TABLE) == found[0].labels).all()
    edited = loaded[0].merge([2, 3]).split(0).rename({0: "First"})
    edited.save(tmp_path / "model.skyclust")
    assert (skyclust.load(tmp_path / "model.skyclust").predict(TABLE) == edited.labels).all()
    labels = found[0].predict(pd.DataFrame({"message": new}))
    assert ami(truth, labels) > 0.9
    assert [found[0].predict(pd.DataFrame({"message": [text]}))[0] for text in new[:5]] == labels[:5].tolist()
    assert loaded.refine(unlike=0, table=TABLE)[0].n_clusters != found[0].n_clusters
    with pytest.raises(skyclust.InputError, match="SQL cannot test"):
        found[0].sql()


def test_text_never_blurs_the_numbers(mixed):
    table, subjects, groups, result = mixed
    alone = skyclust.explore(table.drop(columns="message"))
    assert (result[0].labels == alone[0].labels).all() and ami(groups, result[0].labels) > 0.95
    assert result[0].explanation == alone[0].explanation
    assert (result[0].predict(table.drop(columns="message")) == alone[0].labels).all()
    assert result[1].columns == ["message"] and ami(subjects[20:], result[1].labels[20:]) > 0.95
    assert (result[1].labels[:20] == -1).all()


def test_both_sides_survive_saving(mixed):
    table, *_, result = mixed
    loaded = pickle.loads(pickle.dumps(result))
    assert (loaded.predict(table) == [one.labels for one in result]).all()
    assert (loaded[1].predict(table[["message"]]) == result[1].labels).all()
    assert loaded.refine(like=1, table=table)[0].title == result[1].title


def test_text_leads_where_the_numbers_have_no_clusters():
    numbers = np.random.default_rng(0).normal(size=(len(TEXTS), 3))
    result = skyclust.explore(pd.DataFrame(numbers, columns=list("abc")).assign(message=TEXTS))
    assert result[0].title == "4 groups by message" and "segments by" in result[1].title


def test_rows_with_the_same_numbers_keep_their_own_texts():
    table, subjects, _ = tickets()
    table = table.assign(age=(table.age // 20).astype(int) * 7 + table.index % 3, spend=(table.spend // 25).round())
    result = skyclust.explore(table, roles={"message": "text"})
    assert ami(subjects, result[0].labels) > 0.95 and (result[0].predict(table) == result[0].labels).all()
    assert max(ami(subjects[result.candidates.rows], one.labels) for one in result.candidates) > 0.95


def test_a_sampled_table_and_its_partitions_get_the_same_labels(monkeypatch):
    monkeypatch.setattr("skyclust.columns.sampling.probe_size", lambda *_: 400)
    texts, truth = messages(900)
    table = pd.DataFrame({"message": texts})
    local, spread = skyclust.explore(table)[0], skyclust.explore(dd.from_pandas(table, npartitions=3))[0]
    assert ami(truth, local.labels) > 0.95 and (local.labels == spread.labels).all()
    assert local.clusters[0].rule.coverage > 0.8


@pytest.mark.parametrize(
    ("first_letter", "n_letters", "space"), [(0x4E00, 2, ""), (0x0E01, 4, ""), (0x0430, 6, " "), (0x0915, 3, "ा ")]
)
def test_words_work_in_any_script(first_letter, n_letters, space):
    rng, truth = np.random.default_rng(0), np.arange(150) % 3
    words = ["".join(chr(first_letter + n) for n in rng.integers(30, size=n_letters)) for _ in range(45)]
    texts = [space.join(words[15 * subject + n] for n in rng.integers(15, size=9)) for subject in truth]
    first = skyclust.explore(pd.DataFrame({"id": range(150), "body": texts}))[0]
    assert ami(truth, first.labels) > 0.95
    for cluster in first.clusters:
        assert (
            sum(cluster.name.split(", ")[0] in texts[row] for row in np.flatnonzero(first.labels == cluster.number)) > 9
        )


def test_a_saved_result_holds_no_text_and_no_rare_word(tmp_path):
    texts = [f"{text} Ask jo@example.org or call 5550123." if n % 9 == 0 else text for n, text in enumerate(TEXTS)]
    texts[:4] = [f"{text} Zebedee" for text in texts[:4]]
    skyclust.explore(pd.DataFrame({"message": texts})).save(tmp_path / "result.skyclust")
    saved = contents(tmp_path / "result.skyclust").lower()
    assert not any(secret in saved for secret in (b"zebedee", b"example", b"5550123"))
    assert not any(" ".join(text.lower().split()[:4]).encode() in saved for text in texts)
    assert words_of("Ask jo@example.org, or call 555-0123 / www.x.org") == ["ask", "or", "call", "555"]


@pytest.mark.parametrize("model", ["words", "sentences"])
def test_empty_and_very_long_texts_get_a_result(model):
    texts = ["", "   ", (TEXTS[2] + " ") * 30_000, "x" * 1_000_000, "\ud800 lone half", *TEXTS[5:80]]
    labels = skyclust.explore(pd.DataFrame({"message": pd.Series(texts, dtype=object)}), text_model=model)[0].labels
    assert labels[:2].tolist() == [-1, -1] and labels[2] == labels[5 + list(TRUTH[5:]).index(TRUTH[2])]


def test_names_addresses_and_rare_remarks_are_no_text():
    table, _, _ = tickets(100)
    table["message"] = table.message.where(table.index < 30)
    table["home"] = [f"{n} Long Acre Road, Little Snoring, Norfolk" for n in range(100)]
    assert "text" not in skyclust.explore(table).roles.values()
    with pytest.raises(skyclust.InputError, match="no effect"):
        skyclust.explore(table, text_model="sentences")


@pytest.mark.parametrize("seed", range(4))
def test_words_dealt_out_at_random_have_no_clusters(seed):
    numbers = np.random.default_rng(seed).zipf(1.2, (400, 7)) % 26**3
    texts = [" ".join("".join(chr(97 + n // 26**p % 26) for p in range(3)) for n in row) for row in numbers]
    assert not skyclust.explore(pd.DataFrame({"message": texts})).has_structure


def test_two_subjects_are_clusters():
    first = skyclust.explore(TABLE[TRUTH < 2])
    assert first.has_structure and ami(TRUTH[TRUTH < 2], first[0].labels) > 0.95


def test_texts_with_no_word_in_common_are_refused():
    texts = [" ".join(chr(0x4E00 + 9 * row + n) for n in range(9)) for row in range(30)]
    with pytest.raises(skyclust.InputError, match="no words in common"):
        skyclust.explore(pd.DataFrame({"message": texts}))


def test_the_sentence_model_knows_meaning_that_no_shared_word_shows(by_meaning):
    assert ami(TRUTH, by_meaning[0].labels) > 0.95
    new = [
        "Shipment delayed, van driver vanished",
        "Reimburse my cash",
        "Username credentials denied",
        "Trousers baggy",
    ]
    expected = [by_meaning[0].labels[list(TRUTH).index(subject)] for subject in range(4)]
    assert by_meaning[0].predict(pd.DataFrame({"message": new})).tolist() == expected


def test_each_distinct_text_is_embedded_once(monkeypatch):
    sentences.TextModel("sentences").embed(["load it"])
    embedded, embed = [], sentences._Network.embed
    monkeypatch.setattr(sentences._Network, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts))
    monkeypatch.setattr("skyclust.columns.sampling.probe_size", lambda *_: 100)
    table = pd.DataFrame({"message": TEXTS[:60] * 3})
    result = skyclust.explore(table, text_model="sentences")
    result.html(), result[0].split(0).predict(table)
    assert sorted(embedded) == sorted(set(TEXTS[:60]))


def test_a_model_in_a_folder_gives_the_same_and_is_named_when_it_is_missed(by_meaning, tmp_path):
    (folder := tmp_path / "private-folder").mkdir()
    with pytest.raises(skyclust.InputError, match=r"needs tokenizer\.json"):
        skyclust.explore(TABLE, text_model=folder)
    for file in ("tokenizer.json", "onnx/model.onnx"):
        (folder / Path(file).name).symlink_to(hf_hub_download("Xenova/all-MiniLM-L6-v2", file, local_files_only=True))
    result = skyclust.explore(TABLE, text_model=folder)
    assert (result[0].labels == by_meaning[0].labels).all()
    assert str(tmp_path) not in result.html(include_rows=False)
    result[0].save(tmp_path / "model.skyclust")
    shutil.rmtree(folder)
    sentences._network.cache_clear()
    with pytest.raises(skyclust.InputError, match="private-folder"):
        skyclust.load(tmp_path / "model.skyclust").predict(TABLE)


def test_a_saved_file_cannot_ask_for_a_download(by_meaning, tmp_path):
    by_meaning[0].save(tmp_path / "model.skyclust")
    with zipfile.ZipFile(tmp_path / "model.skyclust") as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        assert (
            json.loads(old.read("skyclust.json"))["encoder"]["columns"][0]["settings"]["model"]["name"] == "sentences"
        )
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"sentences"', b'"someone/else"'))
    (tmp_path / "other.skyclust").write_bytes(edited.getvalue())
    with pytest.raises(skyclust.InputError, match="If you trust it, fetch it with: hf download someone/else"):
        skyclust.load(tmp_path / "other.skyclust").predict(TABLE)


def test_a_failed_download_and_a_missing_extra_are_clear_errors(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(skyclust.InputError, match="Cannot get the text model 'nobody/nothing'"):
        skyclust.explore(TABLE, text_model="nobody/nothing")
    with pytest.raises(skyclust.InputError, match="Unknown text model"):
        skyclust.explore(TABLE, text_model="sentence")
    sentences._network.cache_clear()
    for module in ("onnxruntime", "tokenizers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(skyclust.InputError, match=r"skyclust\[text\]"):
        skyclust.explore(TABLE, text_model="sentences")
    assert skyclust.explore(TABLE[:80]).has_structure
