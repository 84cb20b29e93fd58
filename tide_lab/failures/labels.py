"""The failure types of a run's traces, from its taxonomy and from labels."""

from tide_lab.failures.taxonomy import TaxonomyStore
from tide_lab.judging.graders import appointed_judges
from tide_lab.records.label import OVERALL, Standard
from tide_lab.records.run import Run
from tide_lab.records.verdict import is_question
from tide_lab.text import read_text, read_toml


def taxonomy_of(run: Run) -> TaxonomyStore:
    """Its suite's. Runs that belong to no suite share one."""
    return TaxonomyStore(run.workspace.labels.folder, run.info.suite or "no-suite", read_text, read_toml)


def other_questions(run: Run) -> dict[tuple[str, str], Standard]:
    """The labels on yes-or-no questions that name no type of the taxonomy, by content hash and question."""
    taxonomy = taxonomy_of(run).read()
    asked = set(filter(is_question, appointed_judges(run)))
    return {
        (content, question): said
        for (content, question), said in run.workspace.labels.standards().items()
        if question != OVERALL and not taxonomy.find(question) and question not in asked
    }
