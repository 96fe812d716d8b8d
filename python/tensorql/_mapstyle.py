"""A view as a map-style dataset, for a DataLoader of one's own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex

if TYPE_CHECKING:
    from ._view import View

RowTransform = Callable[[dict[str, Any]], Any] | Mapping[str, Callable[[Any], Any]]


class MapDataset:
    """The rows of a view by index, each a dict with images decoded. Forked and spawned workers read the same version.

    The transform is a function of the row, or a map from column names to functions of their values.
    """

    view: View
    transform: RowTransform | None

    def __init__(self, view: View, transform: RowTransform | None = None) -> None:
        functions = [] if transform is None else transform.values() if isinstance(transform, Mapping) else [transform]
        if not all(map(callable, functions)):
            raise TypeError("a dataset's transform is a function of the row, or a map from columns to functions; view.loader takes specs")
        if isinstance(transform, Mapping):
            for name in transform:
                if name not in view.schema:
                    raise ValueError(f"the transform names {name!r}, but the view's columns are {', '.join(view.schema)}")
        view._pin()  # so that forked workers need not run the query again
        self.view, self.transform = view, transform

    def __len__(self) -> int:
        return len(self.view)

    def __getitem__(self, index: SupportsIndex) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Iterable[SupportsIndex]) -> list[Any]:
        """Reads a whole batch in one call to the engine. DataLoader prefers this to __getitem__."""
        return [self._transformed(row) for row in self.view.rows(indices)]

    def _transformed(self, row: dict[str, Any]) -> Any:
        if isinstance(self.transform, Mapping):
            return row | {name: function(row[name]) for name, function in self.transform.items()}
        return row if self.transform is None else self.transform(row)
