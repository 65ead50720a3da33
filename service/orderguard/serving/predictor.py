"""A model as a function from a batch of rows to the same rows with answers, for pandas and Ray Data."""

import inspect
import os
from collections.abc import Mapping
from typing import Any, Self, TypeVar, cast

import numpy as np

from orderguard.errors import InvalidInputError, OrderguardError
from orderguard.inference.columns import METHODS, answer_columns, row_error, row_item, row_request
from orderguard.serving.local import LocalModel, load
from orderguard.tables.reading import show
from orderguard.tables.table import distinct

Batch = TypeVar("Batch")


class Predictor:
    """Adds the columns that `--out` does to a DataFrame, or to a dict of columns. A bad row gets an `error`.

    `model` is a loaded model, or what `load` takes. `options` are those of `load` and of the model's task.
    As a Ray Data `map_batches` class, each worker loads and audits its own copy.
    """

    def __init__(
        self,
        model: LocalModel | str | os.PathLike[str],
        column: str = "text",
        *,
        pair_column: str | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(model, LocalModel):
            names = options.keys() & inspect.signature(load).parameters.keys()
            model = load(model, **{name: options.pop(name) for name in names})
        self.model, self._progress = model, options.pop("progress", None)
        self._sources = [column] if pair_column is None else [column, pair_column]
        method = METHODS[model.profile.task]
        self._request = row_request(method, options, pairs=pair_column is not None)
        self._columns = answer_columns(method, options, model.profile)
        model.stream(self._request, [])  # Raises for a wrong option.

    def __call__(self, batch: Batch) -> Batch:
        table: Any = batch
        if not isinstance(table, Mapping) and not hasattr(table, "assign"):
            raise InvalidInputError(
                f"give a pandas DataFrame or a dict of columns, not a {type(batch).__name__}"
            )
        for name in self._sources:
            if name not in table:
                raise InvalidInputError(f"there is no column {name!r}, only {show(list(map(str, table)))}")
            if isinstance(table[name], str):
                raise InvalidInputError(f"{name!r} is one text, not a column of them: give a batch of rows")
        rows = list(zip(*(map(_text, table[name]) for name in self._sources), strict=True))
        progress = self._progress and (lambda done: self._progress(done / len(rows)))
        cells = list(map(self._cells, self.model.stream(self._request, map(row_item, rows), progress)))
        examples = {column.name: column.example for column in self._columns} | {"error": ""}
        names = zip(distinct(examples, table), examples.values(), strict=True)
        added = {
            name: _array([row[at] for row in cells], example) for at, (name, example) in enumerate(names)
        }
        return cast(Batch, {**table, **added} if isinstance(table, Mapping) else table.assign(**added))

    def _cells(self, result: Any) -> list[object]:
        if isinstance(result, OrderguardError):
            return [*(None for _ in self._columns), row_error(result, truncate="set `truncate`")]
        return [*(column.value(result) for column in self._columns), None]

    def close(self) -> None:
        self.model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _text(cell: object) -> str:
    """A cell's text, which is empty for each of the ways in which numpy and pandas spell a missing value."""
    if isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape")
    return "" if not isinstance(cell, str) and str(cell) in ("None", "nan", "<NA>", "NaT") else str(cell)


def _array(cells: list[object], example: object) -> Any:
    return np.array(cells, float) if isinstance(example, float) else np.fromiter(cells, object, len(cells))
