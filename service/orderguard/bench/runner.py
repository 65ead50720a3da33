"""Serves one model as `orderguard serve` does, loads it with requests, and compares it with the CPU."""

import random
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from statistics import mean
from typing import Any

from orderguard.api.adapters.choosing import is_reranker
from orderguard.api.server import Server
from orderguard.audit.probes import sample_sentences
from orderguard.bench.agreement import compare
from orderguard.bench.load import measure_own_server
from orderguard.bench.results import Benchmark
from orderguard.errors import InvalidInputError
from orderguard.inference.languages import offered_directions
from orderguard.inference.loading import load_model
from orderguard.runtime import kernels
from orderguard.runtime.devices import Device
from orderguard.runtime.model import Model
from orderguard.runtime.sources import Source
from orderguard.serving.service import Service
from orderguard.settings import Settings
from orderguard.types import TaskName

Row = tuple[str, str | None]
ROUTES: dict[TaskName, str] = {
    "translation": "/v1/translate",
    "classification": "/v1/classify",
    "embedding": "/v1/embed",
    "tagging": "/v1/tag",
}


def bench(
    settings: Settings, given: Sequence[Row] | None, options: dict[str, str], seconds: float
) -> Benchmark:
    """`settings` name one model, and `options` go into every request. The server takes the calling thread."""
    service = Service(settings)
    server, (served,) = Server(service), service.models.values()

    def measure() -> Benchmark:
        try:
            served.started.result()
            model, report = served.require_loaded().model, served.require_report()
            rows = list(given or _sample_rows(model))
            # A run may get through only the first few, and files are often sorted.
            random.Random(0).shuffle(rows)
            bodies = _bodies(model, rows, options)
            loads = measure_own_server(server.url + ROUTES[model.profile.task], bodies, seconds)
            return Benchmark(
                version=metadata.version("orderguard"),
                model=model.name,
                digest=model.digest,
                task=model.profile.task,
                device=settings.device,
                host=report.host,
                threads=service.threads,
                kernels=next((library.stem for library in kernels.libraries()), None),
                verdict=report.verdict,
                diagnosis=report.diagnosis,
                agreement=compare(model, _on_cpu(model, settings)) if model.on_gpu else None,
                nodes_on_cpu=Counter(model.traits.nodes_on_cpu),
                texts=len(rows),
                tokens_per_text=mean(len(model.tokenizer.encode(*row).ids) for row in rows[:1000]),
                loads=loads,
            )
        finally:
            server.should_exit = True

    with ThreadPoolExecutor(1) as beside:
        measured = beside.submit(measure)
        server.serve_until_stopped()
    if service.draining:  # A signal stopped the server.
        raise KeyboardInterrupt
    return measured.result()


def _sample_rows(model: Model) -> list[Row]:
    texts = sample_sentences()
    return [(text, texts[at - 1] if is_reranker(model) else None) for at, text in enumerate(texts)]


def _bodies(model: Model, rows: Sequence[Row], options: dict[str, str]) -> list[dict[str, Any]]:
    """A translator that is given no language takes its first direction."""
    directions = offered_directions(model.profile)
    if options and not model.traits.has_decoder:
        raise InvalidInputError("--source and --target are only for a translator")
    if directions and not options:
        options = dict(zip(("source", "target"), directions[0], strict=True))
    return [{"text": text, **({"text_pair": pair} if pair else {}), **options} for text, pair in rows]


def _on_cpu(model: Model, settings: Settings) -> Model:
    """The same files: left to itself, the CPU would take a checkpoint in another precision."""
    own = settings.models[model.name].model_copy(update={"precision": model.precision})
    return load_model(model.name, Source(own.source), own, Device(), settings.cache_dir)
