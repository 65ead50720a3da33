import csv

import pytest
from typer.testing import CliRunner

from orderguard.audit.probes import load_probes
from orderguard.audit.probes.phrases import swap
from orderguard.cli.probes import app


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The old dog chased the cat.", ("roles", "The cat chased the old dog.")),
        ("Alice paid Dr. Lee.", ("roles", "Dr. Lee paid Alice.")),
        (
            "Move $20 from checking to my savings today",
            ("direction", "Move $20 from my savings to checking today"),
        ),
        ("Pay 20 to Ana from my account", ("direction", "Pay 20 to my account from Ana")),
        ("It was good, not bad.", ("negation", "It was bad, not good.")),
        ("Anna arrived before Tom.", ("time", "Tom arrived before Anna.")),
        ("a funny but overlong film", None),  # It would need "an".
        ("it 's clever but too slow .", ("contrast", "it 's too slow but clever .")),
        ("The plot is thin, but I loved it.", ("contrast", "I loved it, but the plot is thin.")),
        ("He left because she was rude.", ("cause", "She was rude because he left.")),
        ("Prices rose from $5 to $7.", ("direction", "Prices rose from $7 to $5.")),
        ("Tom is taller than my sister.", ("comparison", "My sister is taller than Tom.")),
        ("Football is more popular than tennis.", None),
        ("The storm damaged the roof.", None),
        ("It is not only dull, but it is long.", None),
        ("Two tickets to San Diego, please.", None),
        ("Send Bob the money.", None),
        ("Tom and Mary left.", None),
        ("It changes from day to day.", None),
    ],
)
def test_swap(text, expected):
    assert swap(text) == expected


def suggest(tmp_path, text, *options):
    (tmp_path / "in.txt").write_text(text, encoding="utf-8")
    return CliRunner().invoke(app, [str(tmp_path / "in.txt"), *options])


def test_suggestions_are_safe_in_a_spreadsheet_and_read_back_once_labelled(tmp_path):
    out = tmp_path / "pairs.csv"
    result = suggest(tmp_path, "sentence\tlabel\n=1+1 from Zoë to me\t-1\nHello\t1\n", "--out", str(out))
    assert "1 pairs from 2 sentences" in result.stderr
    header, row = csv.reader(out.read_text("utf-8-sig").splitlines())
    assert header == ["slice", "text_a", "label_a", "text_b", "label_b"]
    assert row == ["direction", "'=1+1 from Zoë to me", "'-1", "'=1+1 from me to Zoë", ""]
    out.write_text(out.read_text("utf-8").replace(',""', ",1"), "utf-8")
    assert [(side.text, side.expected) for side in load_probes(out).sides] == [
        ("=1+1 from Zoë to me", "-1"),
        ("=1+1 from me to Zoë", "1"),
    ]
    assert "File exists" in str(suggest(tmp_path, "Tom saw Ann.", "--out", str(out)).exception)


@pytest.mark.parametrize(
    ("text", "options", "header"),
    [
        ("Yes, Tom saw Ann.\nNo, thanks.\n", [], "slice,text_a,label_a,text_b,label_b"),
        ("Tom saw Ann.\tTom vio a Ann.\n", [], "slice,text_a,target_a,text_b,target_b"),
        ("Tom saw Ann.", ["--kind", "ranking"], "slice,text_a,text_b,higher,pair_a,pair_b"),
    ],
)
def test_the_columns_suit_the_input(tmp_path, text, options, header):
    lines = suggest(tmp_path, text, *options).stdout.replace('"', "").splitlines()
    assert lines[0] == header
    assert "Ann saw Tom." in lines[1]
