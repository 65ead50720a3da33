"""SRT and WebVTT. A sentence that spans cues is translated whole, and spread over the same cues."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Literal

from webvtt import Caption, srt, vtt

from orderguard.documents.formats.plain import inline_tokens
from orderguard.documents.formats.source import LINE, NEWLINE, Edit, checked, edited, malformed, newline_of
from orderguard.documents.formats.tokens import Token, gap, literally, read_tokens, with_entities
from orderguard.documents.passages import Nested, Part
from orderguard.documents.sections import SECTION_CHARACTERS
from orderguard.errors import MalformedFileError

LONGEST_PAUSE = 1.5
"""The seconds between two cues after which a capital starts a new sentence."""
LINES_AT_ONCE = 8192
"""How many lines the parser is given. They must hold two cues, of which the second may be cut off."""

_TAG = r"<[^<>]*>|\{\\[^{}]*\}"
_LEADING = re.compile(rf"(?:{_TAG}|\s)*")
_BODY = re.compile(rf"(?:(?:{_TAG}|\s)*(?!{_TAG})\S)*")
"""Matches up to the tags and spaces that end a cue."""
_SPEAKER = re.compile(r"(?:<[^<>]*>)*(?:[-–—♪♫#]|>>|&gt;&gt;) *")
_NEW_SPEAKER = re.compile(rf"{_SPEAKER.pattern}|[\[(]|[A-Z][A-Z ]{{1,20}}:")
_VOICE = re.compile(r"<v[ .][^<>]*>")
_TIMING = re.compile(r"\s*\d+:\d+[:.,]|.*-->")


class _Line(str):
    """A line that knows its place. The parser hands these back as a cue's text."""

    __slots__ = ("number", "start")
    number: int
    start: int


@dataclass(frozen=True, slots=True)
class _Cue:
    """A cue's text without the tags around it, which stay with the cue."""

    start: int
    end: int
    text: str
    voice: list[str]
    times: tuple[float, float]


def read_subtitles(text: str, format: Literal["srt", "vtt"]) -> Iterator[Part]:
    return edited(text, _edits(text, format))


def _edits(text: str, format: str) -> Iterator[Edit]:
    newline = newline_of(text)
    for run in _runs(checked(partial(_cues, text, format))):
        if format == "vtt":
            parts = read_tokens(_tokens(run), escape=partial(html.escape, quote=False), decode=with_entities)
        else:
            parts = read_tokens(_tokens(run), escape=lambda new: new.replace("-->", "→"), decode=literally)
        yield run[0].start, run[-1].end, Nested([parts], partial(_write, text, run, newline))


def _cues(text: str, format: str) -> Iterator[_Cue]:
    name = format.upper().replace("VTT", "WebVTT")
    if format == "vtt" and not text.startswith("WEBVTT"):
        raise MalformedFileError(name, 1, "the file must start with WEBVTT")
    for caption in _captions(name, _numbered(text)):
        own = _own_lines(caption)
        first, last = own[0].start, own[-1].start + len(own[-1])
        if last - first > SECTION_CHARACTERS:
            raise malformed(name, text, first, f"a cue may have {SECTION_CHARACTERS:,} characters")
        start = leading.end() if (leading := _LEADING.match(text, first, last)) else first
        end = body.end() if (body := _BODY.match(text, start, last)) else last
        times = _seconds(caption.start), _seconds(caption.end)
        if start < end:
            yield _Cue(start, end, text[start:end], _VOICE.findall(text, first, start), times)


def _numbered(text: str) -> Iterator[_Line]:
    for number, match in enumerate(LINE.finditer(text), 1):
        line = _Line("" if match[0].isspace() else match[0].rstrip("\r\n"))
        line.number, line.start = number, match.start()
        yield line


def _captions(name: str, unread: Iterator[_Line]) -> Iterator[Caption]:
    """The captions that have text. The last of each batch of lines is parsed again with the next batch."""
    lines: list[_Line] = []
    while True:
        lines += islice(unread, LINES_AT_ONCE - len(lines))
        try:
            parsed = vtt.parse_items(lines).captions if name == "WebVTT" else srt.parse_captions(lines)
        except ValueError as error:
            raise MalformedFileError(name, lines[0].number, "a number is too long") from error
        captions = list(filter(_own_lines, parsed))
        if len(lines) < LINES_AT_ONCE or len(captions) < 2:
            break
        done = _own_lines(captions[-2])[-1].number + 1 - lines[0].number
        _check_all_read(name, lines[:done], captions)
        yield from captions[:-1]
        del lines[:done]
    _check_all_read(name, lines, captions)
    if len(lines) == LINES_AT_ONCE:
        raise MalformedFileError(name, lines[0].number, f"expected two cues within {LINES_AT_ONCE:,} lines")
    yield from captions


def _own_lines(caption: Caption) -> list[_Line]:
    return [line for line in caption.lines if isinstance(line, _Line)]


def _check_all_read(name: str, lines: Sequence[_Line], captions: Sequence[Caption]) -> None:
    """The parser skips a cue that it cannot read, or takes it for more of the one before."""
    read = {line.number for caption in captions for line in _own_lines(caption)}
    timings = (vtt.WebVTTCueBlock if name == "WebVTT" else srt.SRTCueBlock).CUE_TIMINGS_PATTERN
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if "-->" in line and line.number not in read:
            wrong = not timings.match(line) or (after != "" and line.number + 1 not in read)
        elif not before or before.strip().isdigit():
            wrong = bool(_TIMING.match(line)) and (line.number not in read or bool(before))
        else:
            wrong = False
        if wrong:
            raise MalformedFileError(name, line.number, "the cue's number or timing cannot be read")
    if name == "SRT" and not captions and not any("-->" in line for line in lines) and any(lines):
        raise MalformedFileError(name, next(line.number for line in lines if line), "expected a cue")


def _seconds(timestamp: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(timestamp.split(":"))))


def _runs(cues: Iterator[_Cue]) -> Iterator[list[_Cue]]:
    """The cues in groups that no sentence crosses."""
    run: list[_Cue] = []
    for cue in cues:
        if run and (_is_full(run) or not _continues(run[-1], cue)):
            yield run
            run = []
        run.append(cue)
    if run:
        yield run


def _is_full(run: Sequence[_Cue]) -> bool:
    """Whether a run is a section long. It may grow to two while it has no full stop to end at."""
    return run[-1].end - run[0].start > SECTION_CHARACTERS * (1 if run[-1].text.endswith(".") else 2)


def _continues(before: _Cue, cue: _Cue) -> bool:
    if cue.voice not in ([], before.voice) or _NEW_SPEAKER.match(cue.text) or before.text[-1] in "])♪♫!?。":
        return False
    # After a full stop the sentence splitter decides, since it may only end an abbreviation.
    return cue.text[0].islower() or cue.times[0] - before.times[1] <= LONGEST_PAUSE


def _lines(cue: _Cue) -> list[str]:
    return [line.strip() for line in NEWLINE.split(cue.text)]


def _tokens(run: Sequence[_Cue]) -> Iterator[Token]:
    """The run's text, with \\n between lines and \\r between cues."""
    for count, cue in enumerate(run):
        lines = _lines(cue)
        for index, line in enumerate(lines):
            speaker = match[0] if (match := _SPEAKER.match(line)) else ""
            if index and (
                _NEW_SPEAKER.match(line) or _VOICE.match(line) or lines[index - 1].endswith(("]", ")"))
            ):
                yield gap("\n")
            elif index or count:
                yield Token("\n", "wrap") if index else Token("\r", "break")
            if speaker:
                yield gap(speaker)
            for token in inline_tokens(line.removeprefix(speaker)):
                is_tag = token.kind == "word" and token.written.startswith("<")
                yield replace(token, kind="point") if is_tag else token


def _write(source: str, run: Sequence[_Cue], newline: str, translation: str) -> str:
    pieces, done, shown = [], run[0].start, ""
    for cue, text in zip(run, translation.split("\r"), strict=True):
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        # With fewer words than cues, the last words stay on the screen.
        shown = cue.text if text == "\n".join(_lines(cue)) else newline.join(lines) or shown
        pieces += [source[done : cue.start], shown]
        done = cue.end
    return "".join(pieces)
