"""The results as Markdown tables and a plot."""

from statistics import mean

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

NAMES = {
    "none": "No positions",
    "learned": "Learned",
    "sinusoidal": "Sinusoidal",
    "rotary": "Rotary",
    "gru": "GRU",
}
COLOURS = dict(zip(NAMES, ["#d55e00", "#0072b2", "#56b4e9", "#009e73", "#777777"], strict=True))


def translation_table(results):
    headings = ["Network", "Parameters", "Next word", "Paired order", "Permutation gap", "Seconds an epoch"]
    rows = [
        [
            NAMES[name],
            f"{result['parameters'] / 1e6:.1f}M",
            f"{result['test_accuracy']:.1%}",
            f"{result['epochs'][-1]['pair_accuracy']:.0%} of {result['pairs']}",
            f"{result['gap']:.2g}",
            f"{mean(epoch['seconds'] for epoch in result['epochs']):.0f}",
        ]
        for name, result in _in_order(results)
    ]
    return _table(headings, rows)


def tiny_table(results):
    """`results` maps a task and a position kind to one result for each seed."""
    headings = ["Task", "Positions", "Parameters", "Training rows", "Held out", "Permutation gap", "Audit"]
    rows = [
        [
            task,
            positions,
            f"{seeds[0].parameters:,}",
            _span([seed.training_accuracy for seed in seeds], ".3f"),
            _span([seed.held_out_accuracy for seed in seeds], ".3f"),
            _span([seed.gap for seed in seeds], ".2g"),
            _verdicts([seed.verdict for seed in seeds]),
        ]
        for (task, positions), seeds in results.items()
    ]
    return _table(headings, rows)


def plot(results, path):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = {"held_out_accuracy": "Next word, validation rows", "pair_accuracy": "Paired order"}
    for axes, (key, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for name, result in _in_order(results):
            values = [epoch[key] for epoch in result["epochs"]]
            axes.plot(range(1, len(values) + 1), values, "o-", label=NAMES[name], color=COLOURS[name])
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def _in_order(results):
    return [(name, results[name]) for name in NAMES if name in results]


def _span(values, spec):
    return " to ".join(dict.fromkeys(format(value, spec) for value in (min(values), max(values))))


def _verdicts(verdicts):
    return ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))


def _table(headings, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows])
