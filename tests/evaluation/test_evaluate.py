import csv
import json
from dataclasses import asdict

import numpy as np
import pytest

from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.loading import open_model
from orderguard.inference.tagging import TagRequest
from orderguard.inference.tasks import answer
from tests.support.checkpoints import sentences
from tests.support.server import serve
from tests.support.stand_in import stand_in
from tests.training.tables import write

NAMES = ["Ana", "Ben", "Carla", "Dev", "Eva", "Finn"]
ROWS = [
    (f"{verb} $20 from {a} to {b}", label, verb)
    for name in NAMES
    for verb in ("send", "transfer", "move")
    for a, b, label in ((name, "my account", "incoming"), ("my account", name, "outgoing"))
]
TEXTS = sentences(24, seed=3)


@pytest.fixture
def results(command, tmp_path):
    write(tmp_path / "rows.tsv", ROWS, ("text", "label", "verb"))

    def run(line):
        status, printed = command(f"evaluate {line} --json")
        assert status == 0, printed
        return json.loads(printed)

    return run


def jsonl(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))


def test_it_tells_a_model_that_reads_order_from_a_blind_one(results):
    found = results("direction direction-blind --data rows.tsv --by verb")
    (reading, blind), [comparison] = found["models"], found["comparisons"]
    assert (reading["model"], reading["accuracy"], reading["recall"]) == (
        "direction",
        1,
        {"incoming": 1, "outgoing": 1},
    )
    assert reading["accuracy_by_slice"] == {"move": 1, "send": 1, "transfer": 1}
    assert reading["paired_accuracy"] > 0.9 and reading["shuffled_accuracy"] < 0.8
    assert blind["paired_accuracy"] == 0 and blind["accuracy"] == pytest.approx(0.5, abs=0.1)
    assert sum(blind["confusion"]["incoming"].values()) == 18
    assert comparison["regression"] and len(comparison["changed"]) == round(36 * (1 - blind["accuracy"]))
    [note] = found["notes"]
    assert "direction-blind: shuffling the words costs nothing" in note and "cannot tell" in note


def test_the_gate_fails_only_on_a_fall(command):
    status, printed = command("evaluate direction direction-blind --fail-on-regression")
    assert status == 1 and "Worse beyond chance: paired accuracy (-" in printed
    assert command("evaluate direction-blind direction --fail-on-regression")[0] == 0
    assert command("evaluate direction direction-blind")[0] == 0
    assert command("evaluate direction --fail-on-regression")[0] == 2


def test_the_page_and_the_rows_keep_a_text_as_text(results, tmp_path):
    write(
        tmp_path / "odd.tsv", [(f"=1 <script> {text}", label) for text, label, _ in ROWS], ("text", "label")
    )
    results("direction direction-blind --data odd.tsv --html page.html --out rows.csv")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page and "Confusion matrix of direction" in page
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert list(rows[0]) == ["line", "text", "expected", "direction", "direction-blind"]
    assert len(rows) == 36 and rows[0]["text"].startswith("'=1")


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (
            "text,label\na,incoming\nb,lost\nc,found\n",
            "",
            "line 3 has the label 'lost', which is unknown, as are 'found'",
        ),
        ("text,label\na,incoming\nb,\n", "", "line 3 has no answer"),
        ("text,stars\na,1\nb,2\n", "", "has no column label"),
        ("text,label\na,incoming\n", "--by shop", "has no column shop"),
        ("text,label\na,incoming\n", "--out table.csv", "is read as the data"),
        ("text,label\na,incoming\n", "en-es", "en-es is for translation"),
        (f"text,label\na,incoming\n{'x y ' * 200},outgoing\n", "", "line 3 has "),
    ],
    ids=range(7),
)
def test_a_bad_table_is_named(command, tmp_path, table, flags, message):
    (tmp_path / "table.csv").write_text(table)
    status, printed = command(f"evaluate direction --data table.csv {flags}")
    assert status == 2 and message in printed, printed


def test_an_empty_class_is_named_and_labels_may_be_numbers(results, tmp_path):
    write(tmp_path / "one.tsv", [(text, "0.0") for text, _, _ in ROWS[::2]], ("sentence", "label"))
    found = results("direction --data one.tsv")
    assert found["models"][0]["recall"] == {"incoming": 1}
    assert "No row has the label 'outgoing', so its recall is unknown." in found["notes"]


def test_rows_on_one_line_keep_their_slices(results, tmp_path):
    rows = [dict(zip(("text", "label", "verb"), row, strict=True)) for row in ROWS]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    [model] = results("direction --data rows.json --by verb")["models"]
    assert model["rows"]["accuracy_by_slice"] == {"move": 12, "send": 12, "transfer": 12}


def test_a_comparison_says_that_it_found_no_answers(results, tmp_path):
    write(tmp_path / "gold.tsv", ROWS, ("text", "stars", "verb"))
    assert "has no column label" in results("direction direction --data gold.tsv")["notes"][0]


def test_a_reranker_with_one_score_fails_the_gate_and_a_named_url_hides_its_query(command, tmp_path):
    def scoring(score):
        return lambda body: [{"index": at, "score": score(text)} for at, text in enumerate(body["texts"])]

    write(tmp_path / "ranks.tsv", [("q", "a " * n, str(n)) for n in range(2, 12)], ("text", "pair", "score"))
    with stand_in(scoring(len)) as old, stand_in(scoring(lambda _: 3)) as new:
        urls = f"old={old.url}/rerank?key=s3cret {new.url}/rerank?key=s3cret"
        status, printed = command(f"evaluate {urls} --data ranks.tsv --fail-on-regression")
    assert status == 1 and "has no spearman" in printed and "s3cret" not in printed, printed


def test_a_server_scores_as_its_model_does(results, command, tmp_path):
    write(tmp_path / "numbers.tsv", [("a", "0"), ("b", "1")], ("text", "label"))
    with serve({"direction": "direction"}) as client:
        url = f"{str(client.base_url).rstrip('/')}/predict"
        found = results(f"direction {url} --data rows.tsv")
        assert "does not say which is which" in command(f"evaluate {url} --data numbers.tsv")[1]
    local, remote = found["models"]
    assert found["comparisons"][0]["changed"] == [] and remote["paired_accuracy"] == local["paired_accuracy"]


def test_a_translator_gets_bleu_and_chrf(results, tmp_path):
    rows = [
        ("The dog is very big.", "El perro es muy grande."),
        ("I want to go to the beach.", "Quiero ir a la playa."),
    ]
    write(tmp_path / "es.tsv", rows)
    [model] = results("en-es --data es.tsv")["models"]
    assert model["bleu"] > 80 > model["shuffled_bleu"] and model["chrf"] > 80 and model["paired_accuracy"] > 0


def test_embedders_get_spearman_and_the_overlap_of_neighbours(results, built, tmp_path):
    folder = built("bert+embedder")
    vectors = np.array([each.vector for each in answer(open_model(folder), EmbedRequest(texts=TEXTS))])
    cosines = np.sum(vectors[:12] * vectors[12:], axis=1)
    rows = zip(TEXTS[:12], TEXTS[12:], (-(cosines**3)).tolist(), strict=True)
    jsonl(tmp_path / "sts.jsonl", [{"sentence1": a, "sentence2": b, "score": c} for a, b, c in rows])
    assert results(f"{folder} --data sts.jsonl")["models"][0]["spearman"] == pytest.approx(-1)
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    assert results(f"{folder} {folder} --data texts.txt")["comparisons"][0]["neighbour_overlap"] == 1


def test_a_tagger_is_scored_on_entities_in_the_form_that_tag_writes(results, command, built, tmp_path):
    folder = built("bert+tagger")
    tagged = answer(open_model(folder), TagRequest(texts=TEXTS))
    rows = [{"text": text, **asdict(item)} for text, item in zip(TEXTS, tagged, strict=True)]
    found = sum(len(row["entities"]) for row in rows)
    dropped, rows[0]["entities"] = len(rows[0]["entities"]), []
    jsonl(tmp_path / "tags.jsonl", rows)
    f1 = results(f"{folder} --data tags.jsonl")["models"][0]["f1"]
    assert dropped and f1 == pytest.approx(2 * (found - dropped) / (2 * found - dropped))
    jsonl(tmp_path / "tags.jsonl", [{"text": "a dog", "entities": "dog"}])
    assert "line 1 needs a JSON list" in command(f"evaluate {folder} --data tags.jsonl")[1]


def test_export_scores_the_result_beside_its_source(command, checkpoint, built, tmp_path):
    labels = [each.label for each in answer(open_model(built("bert")), ClassifyRequest(texts=TEXTS))]
    write(tmp_path / "eval.tsv", zip(TEXTS, labels, strict=True), ("text", "label"))
    status, printed = command(
        f"export {checkpoint('bert')} --out model --precision fp32 --eval eval.tsv --no-audit"
    )
    assert status == 0 and "the source (fp32)" in printed and "0 of 24 rows have another answer" in printed
    assert "100.0 (86.2 to 100.0)" in printed
