"""The [masking] table of suite.toml."""

import pkgutil
import re
from collections.abc import Callable
from typing import Any

from pydantic import PrivateAttr, field_validator

from tide_lab.errors import TideError
from tide_lab.records.base import Section


class MaskingRules(Section):
    """What a suite masks beyond the defaults, and what it keeps."""

    names: list[str] = []  # people to mask wherever they are named
    keep: list[str] = []  # fields, ids and phrases that stay; * stands for anything
    patterns: dict[str, str] = {}  # a kind of placeholder, and the regular expression for its values
    finder: str | None = None  # module:function, which takes a text and returns (start, end, kind) spans
    enabled: bool = True
    _resolve: Callable[[str], Any] = PrivateAttr(default_factory=lambda: pkgutil.resolve_name)
    _loaded: Callable[[str], Any] | None = PrivateAttr(None)

    def find_code_with(self, resolve: Callable[[str], Any]) -> None:
        """Says how `finder` is imported: a suite looks in its own folder first."""
        if self.finder:
            self._resolve = resolve

    def load_finder(self) -> Callable[[str], Any] | None:
        if not self.finder or not self.enabled:
            return None
        if self._loaded is None:
            if not callable(found := self._resolve(self.finder)):
                raise TideError(f"the [masking] finder {self.finder} is not a function; name one")
            self._loaded = found
        return self._loaded

    @field_validator("patterns")
    @classmethod
    def _usable(cls, patterns: dict[str, str]) -> dict[str, str]:
        for kind, pattern in patterns.items():
            if not re.fullmatch(r"[A-Za-z]+(?:[_ -][A-Za-z]+)*", kind):
                raise ValueError(f"'{kind}' names a placeholder; write it in letters and underscores")
            try:
                matches_nothing = re.fullmatch(pattern, "")
            except re.error as error:
                raise ValueError(f"'{kind}' is not a regular expression ({error}); correct it") from None
            if matches_nothing:
                raise ValueError(f"'{kind}' matches empty text; make it need at least one character")
        return patterns
