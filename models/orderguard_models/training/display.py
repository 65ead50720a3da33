"""What a run prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from orderguard_models.networks import PositionKind
from orderguard_models.training.fit import Epoch

HEADINGS = "epoch  training accuracy  held-out accuracy  paired order  seconds"
NEAR_CHANCE = 0.15
"""Of the way from chance to perfect."""
OVERFITTING_GAP = 0.15


def say(console: Console, text: str) -> None:
    console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


def epoch_line(number: int, epoch: Epoch) -> str:
    pairs = "none" if epoch.pair_accuracy is None else f"{epoch.pair_accuracy:.1%}"
    accuracies = f"{epoch.training_accuracy:17.1%}  {epoch.held_out_accuracy:17.1%}"
    return f"{number:5}  {accuracies}  {pairs:>12}  {epoch.seconds:7.1f}"


@contextmanager
def progress_bar(console: Console) -> Iterator[Callable[[int, int], None]]:
    columns = TextColumn("batches"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=None)

        def show(done: int, total: int) -> None:
            if done == 1:
                progress.reset(task)
            progress.update(task, completed=done, total=total)

        yield show


def diagnosis(last: Epoch, chance: float, positions: PositionKind) -> str | None:
    if last.training_accuracy < chance + NEAR_CHANCE * (1 - chance):
        cure = (
            "With --positions none it cannot see word order: train it with positions."
            if positions == "none"
            else "Check that the text alone decides the answer; if it does, train for more --epochs."
        )
        return (
            f"Training accuracy is stuck near chance ({last.training_accuracy:.1%}, against {chance:.1%}). "
            f"That is a missing input, not overfitting: it cannot fit even the rows that it has seen. {cure}"
        )
    if last.training_accuracy - last.held_out_accuracy > OVERFITTING_GAP:
        return (
            f"Training accuracy ({last.training_accuracy:.1%}) is far above held-out accuracy "
            f"({last.held_out_accuracy:.1%}). That is overfitting: add rows, or raise --dropout."
        )
    return None
