"""Answers from an open model, with no server."""

from orderguard.inference.batching import run_jobs
from orderguard.inference.tasks import task_of
from orderguard.settings import ModelOptions


def answer(model, request):
    plan = task_of(model.profile).plan(model, request, ModelOptions())
    return plan.answers(run_jobs(model, plan.jobs))
