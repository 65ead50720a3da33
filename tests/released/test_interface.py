"""A program written against the release keeps working."""

import pytest
import yaml

from tests.released.interface import SNAPSHOT, broken_promises, describe


def test_everything_that_the_release_offered_is_still_offered():
    broken = list(broken_promises(yaml.safe_load(SNAPSHOT.read_text(encoding="utf-8")), describe()))
    assert not broken, "\n".join(broken)


RELEASED = {"f": {"a": ["keyword", "required"], "b": ["default 1"]}}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"a": ["position 0", "keyword", "default 0"], "c": []}, []),
        ({"c": ["object"], "c.d": ["required"]}, []),
        ({"b": ["default 2"]}, ["f: b lost 'default 1'"]),
        ({"c": ["required"]}, ["f: c is newly required"]),
        ({"b.c": ["required"]}, ["f: b.c is newly required"]),
    ],
)
def test_an_addition_breaks_a_promise_only_if_it_is_required(change, expected):
    assert list(broken_promises(RELEASED, {"f": RELEASED["f"] | change})) == expected


def test_a_removal_breaks_a_promise():
    assert list(broken_promises(RELEASED, {})) == ["f is gone"]
    assert list(broken_promises(RELEASED, {"f": {"b": ["default 1"]}})) == ["f: a is gone"]
