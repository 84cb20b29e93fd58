"""The namer: failure types on the left, one type's failures in the middle, and one trace on the right."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import traitlets

from tide_lab.checking.checker import Checker
from tide_lab.display.markup import macros
from tide_lab.display.trace_view import Side
from tide_lab.display.widget import Widget, pane, script
from tide_lab.errors import TideError
from tide_lab.failures import edits, similarity
from tide_lab.failures.collecting import Failure
from tide_lab.failures.editor import TaxonomyEditor
from tide_lab.failures.taxonomy import NOTHING, FailureType, Taxonomy
from tide_lab.records.layers import LAYERS
from tide_lab.wording import counted

_PAGE = 50
_EDITABLE = ("name", "definition", "layer", "fix", "proof", "watcher")


class Namer(Widget):
    _esm = script("failures/namer.js")
    head, kinds, rows, reading, last = pane(), pane(), pane(), pane(), pane()
    state = traitlets.Dict().tag(sync=True)
    _key: str | None
    _place: int
    _marked: set[str]

    def __init__(self, editor: TaxonomyEditor) -> None:
        self._editor, self._last = editor, ""
        suite = editor.runs[0].suite
        judges, checks = suite.config.judges if suite else (), Checker(suite).names
        self._watchers = [NOTHING, *(f"judge:{n}" for n in judges), *(f"check:{n}" for n in checks)]
        # None holds what fits no type. The order is set once, so that nothing moves about.
        self._order: list[str | None] = [
            None,
            *sorted(editor.shown.types, key=lambda k: -len(editor.members(k))),
        ]
        self._turn_to(next((key for key in self._order if editor.members(key)), None))
        self._show()
        super().__init__()

    @property
    def types(self) -> list[FailureType]:
        self._editor.refresh()
        return list(self._editor.shown.types.values())

    def _do_type(self, key: str | None = None, by: int = 0) -> None:
        keys = self._keys
        self._turn_to(keys[(keys.index(self._key) + by) % len(keys)] if by else key or None)

    def _do_move(self, by: int = 0, to: int | None = None) -> None:
        self._place = self._place + by if to is None else to

    def _do_mark(self) -> None:
        self._marked ^= {one.row.hash for one in self._own[self._place : self._place + 1]}
        self._place += 1

    def _do_propose(self) -> None:
        made = self._editor.propose()
        self._last = f"Proposed {counted(made, 'type')}" if made else "No two of the new failures read alike"
        if made:
            self._turn_to(list(self._editor.shown.types)[-made])

    def _do_accept(self) -> None:
        key, editor = self._chosen("accept"), self._editor
        with self._changing(f"Accepted “{self._name(key)}”", key) as taxonomy:
            edits.accept(taxonomy, key, self._own, editor.by)
        place, shown = self._keys.index(key), editor.shown
        unread = {
            shown.filed[x.row.hash].type
            for x in editor.failures
            if x.note and shown.filed[x.row.hash].by == "text"
        }
        waiting = [
            k
            for k in [*self._keys[place:], *self._keys]
            if k and (k in unread or not shown.types[k].accepted)
        ]
        self._turn_to(next(iter(waiting), key))

    def _do_describe(self, key: str, field: str, value: Any) -> None:
        value = self._editor.masked(value) if field == "definition" else value
        what = (
            f"Renamed “{self._name(key)}”" if field == "name" else f"Set the {field} of “{self._name(key)}”"
        )
        with self._changing(what, key) as taxonomy:
            edits.describe(taxonomy, key, **{field: value or None if field in ("layer", "proof") else value})

    def _do_merge(self, key: str) -> None:
        gone = self._chosen("merge")
        with self._changing(f"Merged “{self._name(gone)}” into “{self._name(key)}”", gone, key) as taxonomy:
            edits.merge(taxonomy, gone, key)
        self._turn_to(key)

    def _do_split(self) -> None:
        key, own = self._chosen("split"), [one for one in self._own if one.row.hash in self._marked]
        with self._changing(f"Split “{self._name(key)}”", key) as taxonomy:
            if own:
                name = similarity.title([one.note for one in own], [one.note for one in self._own])
                layer = taxonomy.types[key].layer
                made = edits.add(taxonomy, edits.free_name(taxonomy, name), own, self._editor.by, layer=layer)
            else:
                made = edits.split(taxonomy, key, self._own)
        self._order = [k for k in self._order if k != made]
        self._order.insert(self._order.index(key) + 1, made)
        self._turn_to(made)

    def _do_file(self, key: str | None = None, name: str = "") -> None:
        """Under a type; or under a new one with this name; or, with neither, as new."""
        own = [one for one in self._own if one.row.hash in self._marked] or self._own[self._place :][:1]
        if not own:
            raise TideError("there is no failure here to file; pick another type")
        where = f"under “{name.strip() or self._name(key)}”" if key or name else "as new"
        with self._changing(f"Filed {counted(len(own), 'failure')} {where}", key) as taxonomy:
            if name:
                edits.add(taxonomy, name, own, self._editor.by)
            else:
                edits.file(taxonomy, own, key, self._editor.by)
        self._marked = set()

    def _do_drop(self) -> None:
        key = self._chosen("remove")
        with self._changing(f"Removed “{self._name(key)}”", key) as taxonomy:
            edits.drop(taxonomy, key)

    def _do_undo(self) -> None:
        what = self._editor.undo()
        self._last = f"Undid: {what}" if what else "Nothing to undo"

    @contextmanager
    def _changing(self, what: str, *keys: str | None) -> Iterator[Taxonomy]:
        with self._editor.changing(what, *keys) as taxonomy:
            yield taxonomy
        self._last = what

    def _chosen(self, verb: str) -> str:
        if self._key is None:
            raise TideError(
                f"these are of no type, so there is none to {verb}; press G to group them, or F to file one"
            )
        return self._key

    def _name(self, key: str | None) -> str:
        return own.name if (own := self._editor.shown.types.get(key or "")) else ""

    def _turn_to(self, key: str | None) -> None:
        self._key, self._place = key, 0
        self._marked = set()

    @property
    def _keys(self) -> list[str | None]:
        types = self._editor.shown.types
        self._order += [key for key in types if key not in self._order]
        return [key for key in self._order if key is None or key in types]

    @property
    def _own(self) -> list[Failure]:
        return self._editor.members(self._key)

    def _show(self) -> None:
        editor, parts = self._editor, macros("failures/namer.html")
        editor.refresh()
        if self._key not in self._keys:
            self._turn_to(None)
        shown, own = editor.shown, self._own
        self._place = max(min(self._place, len(own) - 1), 0)
        sizes = {key: len(edits.members(shown, editor.failures, key)) for key in self._keys}
        uncounted = {key: len(edits.members(shown, editor.label_only, key)) for key in self._keys}
        path = editor.store.path.relative_to(editor.runs[0].workspace.root).as_posix()
        self.head = parts.head(editor, sizes, path)
        self.kinds = parts.kinds(shown.types, sizes, uncounted, self._key)
        self.rows = parts.rows(
            own, sizes[self._key], shown.filed, self._place, _PAGE, self._marked, len(editor.runs) > 1
        )
        self.last = parts.last(self._last)
        for failure in own[self._place :][:1]:
            key = failure.row.scenario, failure.row.repeat
            self.reading = (
                Side.of(failure.run, key, editor.graders[failure.run.name]).view(labels=failure.labels).body
            )
        if not own:
            self.reading = parts.nothing(bool(editor.failures), self._key)
        kind = shown.types.get(self._key or "")
        self.state = {
            "key": self._key,
            "type": kind and kind.model_dump(include=set(_EDITABLE)) | {"proved": kind.proved},
            "types": [[key, self._name(key)] for key in self._keys if key],
            "marked": len(self._marked),
            "layers": LAYERS,
            "watchers": list(
                dict.fromkeys([*self._watchers, *(one.watcher for one in shown.types.values())])
            ),
        }

    def __repr__(self) -> str:
        return f"<a namer: {counted(len(self._editor.failures), 'failure')} in {counted(len(self.types), 'type')}>"
