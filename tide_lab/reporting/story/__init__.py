"""`tl.story`: sentences and layout for reports to readers who have never seen an eval."""

from tide_lab.reporting.story import words
from tide_lab.reporting.story.cycle import UNTRACED, CycleStory
from tide_lab.reporting.story.pieces import OwnersNotes, cards, chapter, glossary, listed, steps
from tide_lab.reporting.story.run import RunStory

__all__ = [
    "UNTRACED",
    "CycleStory",
    "OwnersNotes",
    "RunStory",
    "cards",
    "chapter",
    "glossary",
    "listed",
    "steps",
    "words",
]
