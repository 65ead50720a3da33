import itertools
import random

import pytest

import orderguard
from orderguard.errors import InvalidInputError, TextTooLongError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.translation import TranslateRequest
from orderguard.serving import streaming

REQUEST = ClassifyRequest(texts=[])


@pytest.fixture(scope="module")
def direction():
    with orderguard.load("direction", threads=1) as model:
        yield model


def test_each_item_gets_its_own_answer_or_error_in_order(direction, monkeypatch):
    monkeypatch.setattr(streaming, "FIRST_CHUNK_CHARACTERS", 200)
    sound = ["Send 5 from Ana to me.", "Send 5 from me to Ana.", ("Send 5", "from me to Bo.")]
    skipped, long = InvalidInputError("skipped"), "send 5 " * 400
    items = random.Random(0).choices([*sound, skipped, long], [5, 5, 5, 1, 1], k=200)
    expected = {item: direction.classify(*[item] if isinstance(item, str) else item) for item in sound}
    for item, result in zip(items, direction.stream(REQUEST, items), strict=True):
        if item in expected:
            assert result.scores == pytest.approx(expected[item].scores, abs=1e-4)
        else:
            assert result is skipped if item is skipped else isinstance(result, TextTooLongError)


def test_an_endless_input_is_read_only_a_little_ahead(direction):
    taken = itertools.count()
    results = direction.stream(REQUEST, (f"Send {number % 9}" for number in taken))
    assert len(list(itertools.islice(results, 20_000))) == 20_000
    results.close()
    assert next(taken) < 20_000 + 5_000


def test_a_wrong_option_is_raised_before_any_row(direction):
    with pytest.raises(InvalidInputError, match="entailment"):
        direction.stream(ClassifyRequest(texts=[], labels=["a", "b"]), ["a"])


def test_a_stream_that_was_left_open_does_not_keep_its_model_from_closing():
    with orderguard.load("direction", threads=1) as model:
        results = model.stream(REQUEST, itertools.repeat("Send 5"))
        assert next(results).label


def test_progress_moves_within_one_long_text(monkeypatch):
    monkeypatch.setattr(streaming, "PROGRESS_SECONDS", 0.001)
    text, called, streamed = " ".join(f"I have {number} dogs." for number in range(60)), [], []
    with orderguard.load("en-es", threads=1) as model:
        model.translate(text, progress=called.append)
        list(model.stream(TranslateRequest(texts=[]), [text], streamed.append))
    for shares in (called, streamed):
        assert shares == sorted(shares) and shares[-1] == 1 and any(0 < share < 1 for share in shares)
