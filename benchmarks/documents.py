"""What a document costs beside the same sentences sent as a list, through HTTP, and how time grows with size.

python -m benchmarks.documents [--model MODEL] [--target LANGUAGE] [--sentences FILE]
python -m benchmarks.documents --files [--count 100]      each format, and ten times as much
python -m benchmarks.documents --shapes [--count 5000]    awkward markup, with no model
"""

import argparse
import gc
import html
import json
import re
import statistics
import time
from pathlib import Path

from orderguard.audit.probes.choose import builtin_probes
from orderguard.errors import InvalidInputError
from orderguard.serving import results
from tests.support.documents import translate
from tests.support.server import serve

COUNT, PARAGRAPH = 200, 5


def read_sentences(file):
    """The first column's lines that end as sentences do. A headline would run on into the next line."""
    if file:
        lines = [line.partition("\t")[0].strip() for line in file.read_text(encoding="utf-8").splitlines()]
    else:
        lines = [side.text for kind in ("translation", "sentiment") for side in builtin_probes(kind).sides]
    sentences = [line for line in dict.fromkeys(lines) if re.search(r'[.?!]"?$', line)][:COUNT]
    assert len(sentences) == COUNT, f"{COUNT} sentences are needed, and there are {len(sentences)}"
    return sentences


def paragraphs(sentences):
    return [sentences[start : start + PARAGRAPH] for start in range(0, len(sentences), PARAGRAPH)]


def as_page(sentences):
    """With a link around two words of each paragraph."""
    texts = (html.escape(" ".join(group), quote=False) for group in paragraphs(sentences))
    return "\n".join(f"<p>{re.sub(r' ([a-z]+ [a-z]+) ', link, text, count=1)}</p>" for text in texts)


def link(words):
    return f' <a href="/more">{words[1]}</a> '


def count_in_place(article, listed):
    """Sentences whose own translation stands in the right paragraph, after the one before it."""
    count = 0
    for paragraph, sentences in zip(article.split("\n\n"), paragraphs(listed), strict=True):
        end = 0
        for sentence in sentences:
            if (start := paragraph.find(sentence, end)) >= 0:
                count, end = count + 1, start + len(sentence)
    return count


def _timing(index, point):
    return f"{index // 3600:02}:{index // 60 % 60:02}:{index % 60:02}{point}"


FILES = {
    "markdown": ("", lambda i, text: f"- *Note {i}:* {text}\n", ""),
    "json": ("{", lambda i, text: f'"k{i}": {json.dumps(text)},\n', '"end": 0}'),
    "yaml": ("", lambda i, text: f"k{i}: {json.dumps(text)}\n", ""),
    "po": (
        "",
        lambda i, text: f'msgctxt "{i}"\nmsgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n\n',
        "",
    ),
    "xliff": (
        "<xliff>",
        lambda i, text: f"<trans-unit><source>{html.escape(text)}</source></trans-unit>\n",
        "</xliff>",
    ),
    "srt": ("", lambda i, text: f"{i}\n{_timing(i, ',000')} --> {_timing(i, ',900')}\n{text}\n\n", ""),
    "vtt": ("WEBVTT\n\n", lambda i, text: f"{_timing(i, '.000')} --> {_timing(i, '.900')}\n{text}\n\n", ""),
}
"""Each format's start, its entry for a number and a sentence, and its end."""

CUE = "1\n00:00:01,000 --> 00:00:02,000\n"
TAGS = "<b></b>", "<b>a</b>", "<a>a </a>", "a<br>", "</b>", "<b>", "<a "
FIELDS = "{", "{{a", "{%", "[[", "{a,plural,b{", "{a,select,b{c}} ", "%s", "%("
SHAPES = [
    *(
        (format, "A ", unit, " b.")
        for format in ("text", "html", "markdown")
        for unit in (*TAGS, *FIELDS, "a\xad", ". ", "&#1", " ", "a@", "`", "www.")
    ),
    ("html", "<b>" * 250, "<p>a</i>", ""),
    ("html", "<a ", 'title="a" ', ">"),
    ("text", "{a,select,b{" * 15, "a b. ", "}}" * 15),
    *(
        ("markdown", "", unit, "")
        for unit in ("*a* ", "[a](b)", "> ", "- ", "a\n", "![", "*a ", "|a", "---\n")
    ),
    *(("markdown", "", unit, "") for unit in ("{{< a >}} ", "!!! note\n", "# a\n[a](#a)\n", "[a][b] ")),
    ("json", "[", '"a",', "0]"),
    ("json", "[", '{"one": "&a", "other": "**b**"},', "0]"),
    ("json", "", "[", ""),
    ("yaml", "", "- a\n", ""),
    ("yaml", "", "[", ""),
    ("yaml", "a: |\n", " a\n", ""),
    ("po", 'msgid ""\n', '"a b "\n', 'msgstr ""'),
    ("po", "", "# a\n", 'msgid "a"\nmsgstr ""'),
    ("po", "", 'msgid ""\nmsgstr ""\n', 'msgid "a"\nmsgstr ""'),
    ("xliff", "<xliff><trans-unit><source>", "<g>a</g><x/>", "</source></trans-unit></xliff>"),
    *(("srt", CUE, unit, "") for unit in ("<i>a</i>", "a\n", "<", "a<i>", "<i> ", "{\\", f"a\n\n{CUE}")),
]
"""A format, a start, what is repeated, and an end."""


def compare_files(options, sentences):
    print(f"{'':10}{'CPU s':>9}{'x 10':>9}{'ratio':>9}")
    with serve({"model": options.model}, audit_interval=0, timeout=3600) as server:

        def seconds(format, chosen):
            start, entry, end = FILES[format]
            # A number makes each sentence differ from its copies, so that none can share another's work.
            text = start + "".join(entry(i, f"{1000 + i}: {each}") for i, each in enumerate(chosen, 1)) + end
            body, began = {"text": text, "format": format, "target": options.target}, time.process_time()
            server.post("/v1/translate", json=body, timeout=None).raise_for_status()
            return time.process_time() - began

        for format in FILES:
            once, tenfold = (
                statistics.median(seconds(format, sentences * times) for _ in range(options.rounds))
                for times in (1, 10)
            )
            print(f"{format:10}{once:9.2f}{tenfold:9.2f}{tenfold / once:9.1f}")


def compare_shapes(characters, rounds):
    def seconds(format, text):
        began = time.process_time()
        try:
            translate(text, str.swapcase, format, attributes=True, target="de")
        except InvalidInputError:
            return time.process_time() - began, " refused"
        return time.process_time() - began, ""

    gc.freeze()  # As the server does. One collection of all that is imported would outweigh a small file.
    print(f"{'':32}{'CPU s':>9}{'x 10':>9}{'ratio':>9}")
    for format, start, unit, end in SHAPES:
        texts = (start + unit * (times * characters // len(unit)) + end for times in (1, 10))
        (once, _), (tenfold, note) = (min(seconds(format, text) for _ in range(rounds)) for text in texts)
        print(f"{format:10}{unit[:16]!r:22}{once:9.3f}{tenfold:9.3f}{tenfold / once:9.1f}{note}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="en-es")
    parser.add_argument("--target")
    parser.add_argument("--sentences", type=Path, help="One a line. The default is the built-in probes'.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--files", action="store_true")
    parser.add_argument("--shapes", action="store_true")
    parser.add_argument("--count", type=int, help="A file's sentences, or a shape's characters.")
    options = parser.parse_args()
    results.REUSED_PER_TEXT = 0  # The long documents are copies, which must all run.
    if options.shapes:
        compare_shapes(options.count or 5000, options.rounds)
    elif options.files:
        compare_files(options, read_sentences(options.sentences)[: options.count or 100])
    else:
        compare_with_list(options, read_sentences(options.sentences))


def compare_with_list(options, sentences):
    article = "\n\n".join(" ".join(group) for group in paragraphs(sentences))
    bodies = {
        "list": {"text": sentences},
        "article": {"text": article},
        "HTML": {"text": as_page(sentences), "format": "html"},
        "article x 10": {"text": "\n\n".join([article] * 10)},
    }
    times, replies = {name: [] for name in bodies}, {}
    with serve({"model": options.model}, audit_interval=0, timeout=3600) as server:
        for _ in range(options.rounds):
            for name, body in bodies.items():
                wall, cpu = time.perf_counter(), time.process_time()
                reply = server.post("/v1/translate", json=body | {"target": options.target}, timeout=None)
                times[name].append((time.perf_counter() - wall, time.process_time() - cpu))
                replies[name] = [item["text"] for item in reply.raise_for_status().json()["translations"]]

    medians = {name: [*map(statistics.median, zip(*runs, strict=True))] for name, runs in times.items()}
    list_wall, list_cpu = medians["list"]
    print(f"{'':14}{'seconds':>9}{'of list':>9}{'CPU s':>9}{'of list':>9}")
    for name, (wall, cpu) in medians.items():
        print(f"{name:14}{wall:9.2f}{wall / list_wall:9.2f}{cpu:9.2f}{cpu / list_cpu:9.2f}")
    (translated,) = replies["article"]
    in_place = count_in_place(translated, replies["list"])
    print(f"{in_place} of {COUNT} sentences read as in the list, in all {COUNT // PARAGRAPH} paragraphs")


if __name__ == "__main__":
    main()
