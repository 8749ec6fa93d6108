"""A HeteroData with text and paths that stay right under PyG's transforms and loaders.

Those work on tensors alone, and renumber no attribute. So a store holds each node's or edge's `row`
in the export, and works out `id`, `name`, `path` and the like from that when they are read.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.data.storage import BaseStorage, EdgeStorage, NodeStorage

from hcoe.common.settings import MASKED


class _WithText(BaseStorage):  # type: ignore[misc]
    _worked_out: tuple[Tensor, dict[str, Any]]

    def set_text(self, columns: Mapping[str, list[Any]], size: int) -> None:
        """Make each of `columns`, which have `size` values, readable as an attribute."""
        self.row, self._text = torch.arange(size), dict(columns)

    def __getitem__(self, key: str) -> Any:
        if key in self._mapping or key not in self.derived():
            return self._mapping[key]
        row, values = self.__dict__.get("_worked_out", (None, {}))
        if row is not self.row:  # a copy of this store shares what it had
            self._worked_out = row, values = self.row, {}
        if key not in values:
            values[key] = self._work_out(key)
        return values[key]

    def derived(self) -> list[str]:
        """List the attributes that are worked out from `row`."""
        return list(self.__dict__.get("_text", ()))

    def _work_out(self, key: str) -> Any:
        column = self._text[key]
        return [column[row] for row in self.row.tolist()]


class _Concepts(_WithText, NodeStorage):  # type: ignore[misc]
    def derived(self) -> list[str]:
        return super().derived() + ["path"] * ("path_rows" in self._mapping)

    def _work_out(self, key: str) -> Any:
        if key != "path":
            return super()._work_out(key)
        if not len(self.row):
            return self.path_rows
        # In a batch, each graph has its own copy of a concept.
        offset = self.get("batch", torch.zeros_like(self.row)).long() << 32
        present, position = (offset + self.row).sort(stable=True)
        wanted = offset[:, None] + self.path_rows
        found = torch.searchsorted(present, wanted).clamp(max=len(present) - 1)
        return torch.where(present[found] == wanted, position[found], MASKED)


class _Edges(_WithText, EdgeStorage):  # type: ignore[misc]
    """ToUndirected adds up the tensors of edges that it merges. The sum of two rows would be a
    third edge's, and `row_check` tells it from that. A merged edge has empty text.
    """

    def set_text(self, columns: Mapping[str, list[Any]], size: int) -> None:
        super().set_text(columns, size)
        self.row_check = _check(self.row)

    def _work_out(self, key: str) -> Any:
        column, rows = self._text[key], self.row.long()
        sound = (self.row_check.long() == _check(rows)).tolist()
        return [column[row] if ok else "" for row, ok in zip(rows.tolist(), sound, strict=True)]


def _check(row: Tensor) -> Tensor:
    return row * row * 2 + 3


class ConceptGraph(HeteroData):  # type: ignore[misc]
    """A HeteroData whose stores also have lists of text, and whose `path` is renumbered."""

    def get_node_store(self, key: str) -> NodeStorage:
        if key not in self._node_store_dict:
            self._node_store_dict[key] = _Concepts(_parent=self, _key=key)
        return self._node_store_dict[key]

    def get_edge_store(self, src: str, rel: str, dst: str) -> EdgeStorage:
        if (key := (src, rel, dst)) not in self._edge_store_dict:
            self._edge_store_dict[key] = _Edges(_parent=self, _key=key)
        return self._edge_store_dict[key]

    def plain(self) -> HeteroData:
        """Return an ordinary HeteroData, which loads where this package is not installed.

        Its text is in plain lists, on which most of PyG's transforms fail.
        """
        plain = HeteroData()
        for kind, store in (*self.node_items(), *self.edge_items()):
            keys = (key for key in (*store, *store.derived()) if key not in _BOOKKEEPING)
            plain[kind].update({key: store[key] for key in keys})
        return plain


_BOOKKEEPING = ("row", "row_check", "path_rows")
