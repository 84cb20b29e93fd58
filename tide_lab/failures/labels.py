"""The failure types of a run's traces, from its taxonomy and from labels."""

from tide_lab.failures.taxonomy import TaxonomyStore
from tide_lab.records.label import OVERALL, Standard
from tide_lab.records.run import Run
from tide_lab.text import read_text, read_toml


def taxonomy_of(run: Run) -> TaxonomyStore:
    """Its suite's. Runs that belong to no suite share one."""
    return TaxonomyStore(run.workspace.labels.folder, run.info.suite or "no-suite", read_text, read_toml)


def type_standards(run: Run) -> dict[tuple[str, str], Standard]:
    """The labels by content hash and question, under today's names of the types.

    To file a failure under a type is to say yes to that type's question, until someone is asked it outright.
    """
    taxonomy = taxonomy_of(run).read()
    found = {
        (content, taxonomy.types[own.type].name): Standard(
            False, "person" if own.by == "person" else "model", []
        )
        for content, own in taxonomy.filed.items()
        if own.type
    }
    for (content, question), said in run.workspace.labels.standards().items():
        key = taxonomy.find(question)
        place = content, taxonomy.types[key].name if key else question
        if said.by == "person" or place not in found or found[place].by != "person":
            found[place] = said
    return found


def failure_types(run: Run) -> dict[str, list[str]]:
    """By content hash: the type that it is filed under, and any other to whose question the labels say yes."""
    found: dict[str, list[str]] = {}
    for (content, name), said in sorted(type_standards(run).items()):
        if name != OVERALL and said.passed is False:
            found.setdefault(content, []).append(name)
    return found
