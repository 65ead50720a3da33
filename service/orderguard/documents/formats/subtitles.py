"""SRT and WebVTT. A sentence that spans cues is translated whole, and spread over the same cues."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from math import ceil
from typing import Literal

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.plain import inline_tokens
from orderguard.documents.formats.source import LINE, NEWLINE, Edit, edited, malformed, newline_of, read_twice
from orderguard.documents.formats.tokens import Token, gap, read_tokens, with_entities
from orderguard.documents.passages import Nested, Part

MAX_CUE_CHARACTERS = 2**16
LONGEST_PAUSE = 1.5
"""The seconds between two cues after which a capital starts a new sentence."""
LONGEST_RUN, LONGEST_UNPUNCTUATED = 2000, 120
"""The characters after which a cue ends its sentence. Automatic captions may have no full stop at all."""

_TIME = r"(?:\d{1,9}:){1,2}\d\d?(?:[.,]\d{1,9})?"
_TIMING = re.compile(rf"({_TIME})\s*-->\s*({_TIME})")
_LIKE_A_TIMING = re.compile(r"\d+:\d+[:.,][\w:.,]*\s*[-–—>]|.*-->")
_TAG = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")
_TIMED_WORD = re.compile(r"(<\d[\d:.]*>)<c>([^<>]*)</c>")
_SPEAKER = re.compile(r"(?:<[^<>]*>)*(?:[-–—•♪♫#]|>>|&gt;&gt;) *")
_NEW_SPEAKER = re.compile(rf"{_SPEAKER.pattern}|[\[(]|[A-Z][A-Z ]{{1,20}}:")
_VOICE = re.compile(r"<v[ .][^<>]*>")
_SENTENCE_END = re.compile(r"(?:[\])♪♫!?。]|\b[a-z]{4,20}\.)\Z")
"""After a shorter word the sentence splitter decides, since it may be an abbreviation."""

Times = tuple[float, float]


@dataclass(slots=True)
class _Cue:
    """A cue's text without the tags around it, which stay with the cue."""

    start: int
    end: int
    text: str
    voice: list[str]
    times: Times
    word_times: list[str]
    """YouTube's tags that say when each word appears, which `text` is without."""
    repeats: "_Cue | None" = None
    """In rolling captions, the line that this one shows again."""
    translation: str = ""


def read_subtitles(text: str, format: Literal["srt", "vtt"]) -> Iterator[Part]:
    def edits() -> Iterator[Edit]:
        newline = newline_of(text)
        for run in _runs(_cues(text, read_twice(partial(_blocks, text, format)))):
            start, end = run[0].start, run[-1].end
            parts = _read(format, _tokens([cue for cue in run if not cue.repeats]))
            yield start, end, Nested(text[start:end], [parts], partial(_write, text, run, newline))

    return edited(text, edits())


def _read(format: str, tokens: Iterable[Token]) -> Iterator[Part]:
    def again(text: str) -> Iterator[Part]:
        return _read(format, _inline(text))

    if format == "vtt":
        return read_tokens(tokens, again, escape=partial(html.escape, quote=False), decode=with_entities)
    return read_tokens(tokens, again, escape=lambda new: new.replace("-->", "→"))


def _blocks(text: str, format: str) -> Iterator[tuple[Times, list[re.Match[str]]]]:
    """Each cue's times and its lines. A line of spaces ends no cue, and in SRT only the next cue does."""
    name = "WebVTT" if format == "vtt" else "SRT"
    if format == "vtt" and not text.startswith("WEBVTT"):
        raise malformed(name, text, 0, "the file must start with WEBVTT")
    times: Times | None = None
    lines: list[re.Match[str]] = []
    before, is_identifier = "", False
    for found in LINE.finditer(text):
        stop_if_cancelled()
        line = found[0].strip()
        timing = _TIMING.match(line)
        ends_cue = format == "vtt" and (found[0][0] in "\r\n" or (not before and line.startswith("NOTE")))
        if timing or ends_cue:
            yield from [(times, lines[:-1] if timing and is_identifier else lines)] if times else ()
            times, lines = (_seconds(timing[1]), _seconds(timing[2])) if timing else None, []
        elif (not before or before.isdigit()) and _LIKE_A_TIMING.match(line):
            raise malformed(name, text, found.start(), "the cue's number or timing cannot be read")
        elif times and line:
            lines.append(found)
            if found.end() - lines[0].start() > MAX_CUE_CHARACTERS:
                raise malformed(
                    name, text, found.start(), f"a cue may have {MAX_CUE_CHARACTERS:,} characters"
                )
        before, is_identifier = line, line.isdigit() or (format == "vtt" and bool(line) and not before)
    if times:
        yield times, lines
    elif format == "srt" and text.strip():
        raise malformed(name, text, len(text) - len(text.lstrip()), "expected a cue")


def _seconds(timestamp: str) -> float:
    parts = reversed(timestamp.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))


def _cues(text: str, blocks: Iterable[tuple[Times, list[re.Match[str]]]]) -> Iterator[_Cue]:
    """In rolling captions, where the next cue shows some of a cue's lines again, each line comes apart."""
    shown: dict[str, _Cue] = {}
    for (times, lines), (_, following) in pairwise(chain(blocks, [((0.0, 0.0), [])])):
        before, shown = shown, {}
        while lines and (original := before.get(words := _words(lines[0][0]))):
            yield replace(_cue(text, *lines.pop(0).span(), times), repeats=original)
            shown[words] = original
        rolls = following and _words(following[0][0]) in (_words(line[0]) for line in lines)
        for own in [[line] for line in lines] if rolls else [lines]:
            if own and (cue := _cue(text, own[0].start(), own[-1].end(), times)).text:
                yield cue
                shown[_words(cue.text) or cue.text] = cue


def _words(text: str) -> str:
    return " ".join(_TAG.sub("", text).split())


def _cue(text: str, first: int, last: int, times: Times) -> _Cue:
    written = text[first:last]
    is_timed = "<c>" in written and not re.search("[<\r\n]", _TIMED_WORD.sub("", written).strip())
    bare = written if is_timed else _TAG.sub(lambda tag: " " * len(tag[0]), written)
    start, end = last - len(bare.lstrip()), first + len(bare.rstrip())
    own = text[start:end]
    word_times = [match[1] for match in _TIMED_WORD.finditer(own)] if is_timed else []
    own = _TIMED_WORD.sub(r"\2", own).strip() if word_times else own
    return _Cue(start, end, own, _VOICE.findall(text, first, start), times, word_times)


def _runs(cues: Iterator[_Cue]) -> Iterator[list[_Cue]]:
    """The cues in groups that no sentence crosses."""
    run: list[_Cue] = []
    length = unpunctuated = 0
    for cue in cues:
        is_full = length > LONGEST_RUN or unpunctuated > LONGEST_UNPUNCTUATED
        if run and not cue.repeats and (is_full or not _continues(run[-1], cue)):
            yield run
            run, length, unpunctuated = [], 0, 0
        run.append(cue)
        if not cue.repeats:
            length += len(cue.text)
            unpunctuated = 0 if re.search("[.,;:!?，。]", cue.text) else unpunctuated + len(cue.text)
    if run:
        yield run


def _continues(before: _Cue, cue: _Cue) -> bool:
    if cue.voice not in ([], before.voice) or _NEW_SPEAKER.match(cue.text):
        return False
    is_prompt = cue.text[0].islower() or cue.times[0] - before.times[1] <= LONGEST_PAUSE
    return is_prompt and not _SENTENCE_END.search(before.text[-32:])


def _lines(text: str) -> list[str]:
    return [line.strip() for line in NEWLINE.split(text) if line.strip()]


def _tokens(cues: Sequence[_Cue]) -> Iterator[Token]:
    """The cues' text, with \\n between lines and \\r between cues."""
    for count, cue in enumerate(cues):
        lines = _lines(cue.text)
        for index, line in enumerate(lines):
            if index and (
                _NEW_SPEAKER.match(line) or _VOICE.match(line) or lines[index - 1].endswith(("]", ")"))
            ):
                yield gap("\n")
            elif index or count:
                yield Token("\n", "wrap") if index else Token("\r", "break")
            if speaker := match[0] if (match := _SPEAKER.match(line)) else "":
                yield gap(speaker)
            yield from _inline(line.removeprefix(speaker))


def _inline(line: str) -> Iterator[Token]:
    """A tag stands for no word, and may close in another line."""
    for token in inline_tokens(line):
        is_tag = token.kind == "word" and token.written.startswith("<")
        yield replace(token, kind="point") if is_tag else token


def _write(source: str, run: Sequence[_Cue], newline: str, translation: str) -> str:
    texts, pieces, done, shown = iter(translation.split("\r")), [], run[0].start, ""
    for cue in run:
        if cue.repeats:
            lines = [_words(cue.repeats.translation) or cue.text]
        else:
            # With fewer words than cues, the last words stay on the screen.
            cue.translation = shown = "\n".join(_lines(next(texts))) or shown or cue.text
            lines = shown.split("\n")
        is_same = lines in (_lines(cue.text), [_words(cue.text)] if cue.repeats else None)
        written = (
            source[cue.start : cue.end] if is_same else _with_word_times(newline.join(lines), cue.word_times)
        )
        pieces += [source[done : cue.start], written]
        done = cue.end
    return "".join(pieces)


def _with_word_times(line: str, times: Sequence[str]) -> str:
    """The line with its words shared evenly among the times."""
    words = line.split(" ")
    cuts = [ceil(len(words) * count / (len(times) + 1)) for count in range(1, len(times) + 2)]
    groups = ("".join(f" {word}" for word in words[start:end]) for start, end in pairwise(cuts))
    timed = (f"{time}<c>{group}</c>" for time, group in zip(times, groups, strict=True))
    return " ".join(words[: cuts[0]]) + "".join(timed)
