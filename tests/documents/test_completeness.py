import pytest

from orderguard.documents.completeness import is_incomplete, parts_to_retry

ENGLISH = "The meeting was moved to next Tuesday because the director is travelling."


@pytest.mark.parametrize(
    "translation",
    [
        "Die Sitzung wurde auf nächsten Dienstag verlegt, weil der Direktor auf Reisen ist.",
        "由于主任出差，会议改到了下周二。",
        "部長が出張中のため、会議は来週の火曜日に延期されました。",
        "이사님이 출장 중이어서 회의가 다음 주 화요일로 연기되었습니다.",
        "تم تأجيل الاجتماع إلى الثلاثاء المقبل لأن المدير مسافر.",
        "निदेशक यात्रा पर हैं, इसलिए बैठक अगले मंगलवार तक टाल दी गई।",
    ],
)
def test_a_whole_translation_passes_in_any_script_and_a_third_of_it_does_not(translation):
    assert not is_incomplete(ENGLISH, translation) and not is_incomplete(translation, ENGLISH)
    assert is_incomplete(ENGLISH, translation[: len(translation) // 3])
    assert is_incomplete(translation, "The meeting.")


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("X1 room", "X1", True),
        ("Room 12", "12.", True),
        ("Hello", "", True),
        ("Twelve", "12", False),
        ("Thank you", "Merci", False),
        ("Of course!", "Sí.", False),
    ],
)
def test_a_short_text_needs_only_a_word(source, translation, expected):
    assert is_incomplete(source, translation) is expected


@pytest.mark.parametrize(
    ("source", "translation", "parts"),
    [
        (
            "Ask Mr. Li for plan B. It is ready.",
            "Frag Li nach Plan B.",
            ["Ask Mr. Li for plan B.", "It is ready."],
        ),
        ("Ask Mr. Li for plan B. It is ready.", "Frag Herrn Li nach Plan B. Er ist fertig.", []),
        ("It failed; try again, or call us.", "Nein.", ["It failed;", "try again, or call us."]),
        ("X1, if you are ready, press the button.", "X1.", ["X1, if you are ready,", "press the button."]),
        ("X1 room", "X1", []),
    ],
)
def test_where_a_short_translation_s_source_is_split(source, translation, parts):
    assert parts_to_retry(source, translation) == parts
