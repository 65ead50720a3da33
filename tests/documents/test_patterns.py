"""Possessive repeats and atomic groups match wrongly before Python 3.11.5, and Debian 12 has 3.11.2."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)


def is_possessive(pattern):
    return re.search(r"[*+?}]\+|\(\?>", ESCAPE_OR_CLASS.sub("x", pattern)) is not None


@pytest.mark.parametrize("pattern", [r"a*+", r"(?:ab)++", r"[ab]?+", r"\d{1,2}+", r"(?>a)"])
def test_the_search_finds_each_form(pattern):
    assert is_possessive(pattern)
    assert not is_possessive(re.escape(pattern))


def test_no_pattern_in_the_source_has_one():
    found = []
    for path in [*ROOT.glob("service/**/*.py"), *ROOT.glob("models/**/*.py")]:
        source = path.read_text(encoding="utf-8")
        if "import re\n" not in source:
            continue
        for node in ast.walk(ast.parse(source)):
            text = node.value if isinstance(node, ast.Constant) else None
            text = text.decode("latin-1") if isinstance(text, bytes) else text
            if isinstance(text, str) and is_possessive(text):
                found.append(f"{path.relative_to(ROOT)}:{node.lineno}")
    assert not found
