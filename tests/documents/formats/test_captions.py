"""Subtitles as YouTube and its downloaders save them."""

import re

import pytest

from tests.support.documents import split, translate

ROLLING = """WEBVTT
Kind: captions
Language: en

00:00:00.000 --> 00:00:02.000 align:start position:0%
\x20
today<00:00:00.400><c> we</c><00:00:00.800><c> bake</c><00:00:01.200><c> bread</c>

00:00:02.000 --> 00:00:02.010 align:start position:0%
today we bake bread
\x20

00:00:02.010 --> 00:00:04.000 align:start position:0%
today we bake bread
with<00:00:02.400><c> water</c><00:00:02.800><c> and</c><00:00:03.200><c> salt</c>

00:00:04.000 --> 00:00:04.010 align:start position:0%
with water and salt
\x20
"""


def shown(file):
    lines = re.sub("<[^>]*>", "", file).splitlines()[3:]
    return [line for line in lines if line.strip() and "-->" not in line]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_repeated_line_is_the_same_each_time(newline):
    file = ROLLING.replace("\n", newline)
    assert split(file, "vtt").sentences == ["today we bake bread with water and salt"]
    assert translate(file, str, "vtt") == file
    result = translate(file, lambda _: "heute backen wir Brot mit Wasser, Salz", "vtt")
    assert shown(result) == ["heute backen wir Brot"] * 3 + ["mit Wasser, Salz"] * 2
    assert re.findall("<[^>]*>|.*-->.*", result) == re.findall("<[^>]*>|.*-->.*", file)


def test_rolling_srt_with_blank_lines():
    cues = ["\nwe bake", "we bake\n ", "we bake\nwhite bread", "white bread\n\nand cake"]
    file = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues))
    assert split(file, "srt").sentences == ["we bake white bread and cake"]
    assert translate(file, str.upper, "srt") == file.upper()


def test_rolling_captions_that_start_with_two_lines():
    cues = ["we bake\nwhite bread", "white bread\nand cake", "and cake\nall day"]
    file = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues))
    assert split(file, "srt").sentences == ["we bake white bread and cake all day"]
    assert translate(file, str.upper, "srt") == file.upper()


def test_captions_with_no_full_stop_are_cut_into_short_runs():
    file = "".join(f"{n}\n00:00:01,000 --> 00:00:02,000\nand then {n}\n\n" for n in range(100))
    assert max(map(len, split(file, "srt"))) < 150
    assert translate(file, str.upper, "srt") == file.upper()
