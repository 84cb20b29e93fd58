"""Columns of a plain table, as scores and as verdicts, and lists of names."""

from tide_lab.errors import TideError
from tide_lab.exchange.tables import Table


def read_verdicts(table: Table, column: str, pass_mark: float | None) -> list[bool | None]:
    if pass_mark is not None:
        return [None if score is None else score >= pass_mark for score in read_scores(table, column)]
    try:
        return table.flags(column)
    except TideError as error:
        try:
            read_scores(table, column)
        except TideError:
            raise error from None
        raise TideError(f"{error}, or give the lowest score that passes as --pass-mark (pass_mark)") from None


def read_scores(table: Table, column: str) -> list[float | None]:
    """From 0 to 1, written as passes and fails, fractions or percentages."""
    texts = table.texts(column)
    if not any(character.isdigit() for text in texts for character in text):
        return [None if flag is None else float(flag) for flag in table.flags(column)]
    scores = []
    for row, text in zip(table.rows, texts, strict=True):
        try:  # a score has no thousands, so a comma is a decimal point
            score = (
                float(text.rstrip("% \xa0").replace(",", ".")) / (100 if text.endswith("%") else 1)
                if text
                else None
            )
            if score is not None and not 0 <= score <= 1:
                raise ValueError
        except ValueError:
            place = table.place(row, table.column(column))
            raise TideError(f"{place}: '{text[:40]}' is not a score; write 0 to 1, or 0% to 100%") from None
        scores.append(score)
    return scores
