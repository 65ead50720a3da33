"""Releases of one model, as an operator rolls them out, and what each of them answers."""

import math
from pathlib import Path

import torch

from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import make_checkpoint, zero_positions
from tests.support.server import serve


def _retrained(model):
    for name, parameter in model.named_parameters():
        if parameter.ndim == 2 and "position" not in name:
            parameter += 0.02 * torch.randn_like(parameter)


EDITS = {"first": None, "second": _retrained, "blind": zero_positions}


def make_releases(family, folder, **config):
    """Built folders: `first` and `second` are healthy and answer differently; `blind` has no positions."""
    for name, edit in EDITS.items():
        checkpoint = make_checkpoint(family, folder / "checkpoints" / name, edit=edit, **config)
        export(read_checkpoint(checkpoint), folder / name, precision="fp32")
    return {name: folder / name for name in EDITS}


def point(link, target):
    """Moves a symbolic link in one step."""
    (draft := Path(f"{link}.next")).symlink_to(target)
    draft.replace(link)
    return link


class AnswerKey:
    """What each healthy release says to each call when it is alone on an idle server."""

    def __init__(self, name, releases, calls):
        self._answers = {}
        for release in ("first", "second"):
            with serve({name: releases[release]}, audit_interval=0) as client:
                for call in calls:
                    answer = client.post(call.path, json=call.body).raise_for_status().json()
                    self._answers[answer["digest"], repr(call.body)] = answer

    def rejects(self, replies):
        assert replies
        return [reply for reply in replies if not self.accepts(reply)]

    def accepts(self, reply):
        """Whether it is a healthy release's answer, under that release's digest."""
        if reply.status != 200:
            return False
        answer = reply.json()
        return _same(answer, self._answers.get((answer["digest"], repr(reply.call.body))))


def _same(found, expected):
    if isinstance(found, dict) and isinstance(expected, dict):
        return found.keys() == expected.keys() and all(_same(found[key], expected[key]) for key in found)
    if isinstance(found, list) and isinstance(expected, list):
        return len(found) == len(expected) and all(map(_same, found, expected))
    if isinstance(found, float) and isinstance(expected, float):
        return math.isclose(found, expected, abs_tol=1e-4)
    return found == expected
