"""The [masking] table of suite.toml."""

import re

from pydantic import field_validator

from tide_lab.records.base import Section


class MaskingRules(Section):
    """What a suite masks beyond the defaults, and what it keeps."""

    names: list[str] = []  # people to mask wherever they are named
    keep: list[str] = []  # fields, ids and phrases that stay; * stands for anything
    patterns: dict[str, str] = {}  # a kind of placeholder, and the regular expression for its values
    enabled: bool = True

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
