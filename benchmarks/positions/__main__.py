import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.positions import report, tiny, translation
from orderguard.errors import OrderguardError
from orderguard_models.training import choose_device

SEEDS = range(5)
RESULT, TABLE, PLOT = "result.json", "table.md", "experiment.png"


def main(
    data: Annotated[Path | None, typer.Argument(help="Tatoeba's spa-eng.zip, or a table like it.")] = None,
    out: Annotated[Path, typer.Option(help="For checkpoints, results and the plot.")] = Path(
        "build/positions"
    ),
    only: Annotated[list[str] | None, typer.Option(help=f"tiny, {', '.join(translation.RUNS)}.")] = None,
    epochs: int = 4,
    width: int = 128,
    device: str = "auto",
    threads: int = 1,
):
    """Trains with and without positions. With no DATA, only the tiny tasks run. Repeat it to resume."""
    parts = ["tiny", *(translation.RUNS if data else ())]
    if unknown := set(only or ()) - set(parts):
        raise typer.BadParameter(f"{min(unknown)} is not among {', '.join(parts)}", param_hint="--only")
    parts, chosen = only or parts, choose_device(device, threads)
    if "tiny" in parts:
        print(report.tiny_table(tiny_results()), end="\n\n", flush=True)
    if names := [part for part in parts if part != "tiny"]:
        rows, budget = translation.Data(data), translation.Budget(epochs, width)
        for name in names:
            result = translation.run(name, rows, budget, out / name, chosen)
            (out / name / RESULT).write_text(json.dumps(result, indent=2))
            results = {file.parent.name: json.loads(file.read_text()) for file in out.glob(f"*/{RESULT}")}
            (out / TABLE).write_text(report.translation_table(results) + "\n")
            report.plot(results, out / PLOT)
        print(f"\n{(out / TABLE).read_text()}\nThe plot is {out / PLOT}")


def tiny_results():
    with tempfile.TemporaryDirectory() as scratch:
        return {
            (task, positions): [
                tiny.run(task, positions, seed, Path(scratch, task, positions, str(seed))) for seed in SEEDS
            ]
            for task in tiny.TASKS
            for positions in ("none", "learned")
        }


if __name__ == "__main__":
    try:
        typer.run(main)
    except OrderguardError as error:
        raise SystemExit(f"error: {error}") from error
