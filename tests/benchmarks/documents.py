"""What a document costs beside the same sentences sent as a list, through HTTP.

python -m tests.benchmarks.documents [--model MODEL] [--target LANGUAGE] [--sentences FILE]
"""

import argparse
import html
import re
import statistics
import time
from pathlib import Path

from orderguard.audit.probes.choose import builtin_probes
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="en-es")
    parser.add_argument("--target")
    parser.add_argument("--sentences", type=Path, help="One a line. The default is the built-in probes'.")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    sentences = read_sentences(options.sentences)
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
