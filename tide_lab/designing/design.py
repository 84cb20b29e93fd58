"""A suite's questions on its grid: what they cover, drafts for the rest, and the owner's review."""

import warnings
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tide_lab.designing.covering import covering
from tide_lab.designing.drafting import draft_question
from tide_lab.designing.grid import NONE, Cell, Tags, cell_name, grid_of, read_grid
from tide_lab.designing.tools import known_tools
from tide_lab.display import page
from tide_lab.errors import TideError, TideWarning, suggest
from tide_lab.labelling.undo import changes
from tide_lab.models.failures import ModelError
from tide_lab.models.model import OFFLINE, Model
from tide_lab.records import files
from tide_lab.records.base import digest, utc_now
from tide_lab.suites import reviews as stored
from tide_lab.suites.metering import meter_for
from tide_lab.suites.reviews import Question, Review
from tide_lab.suites.scenarios import own_scenarios
from tide_lab.suites.suite import Suite
from tide_lab.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.designing.review_widget import ReviewWidget


class Design:
    """A suite's questions on its grid. Drafts and decisions are read from disk whenever they are asked for."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self._own = own_scenarios(suite, suite.settings())
        self._file = suite.folder / "grid.toml"
        self.grid = read_grid(self._file) if self._file.exists() else grid_of(s.dimensions for s in self._own)

    @property
    def questions(self) -> list[Question]:
        return stored.read_questions(self.suite.folder, self._own)

    @property
    def table(self) -> "pd.DataFrame":
        """A row a question: id, question, written_by, status, runs, tools, and its dimensions."""
        import pandas as pd

        columns = ["id", "question", "written_by", "status", "runs", "tools"]
        rows = []
        for question in self.questions:
            s = question.scenario
            values = [
                s.id,
                "\n".join(s.turns),
                s.written_by,
                question.status,
                question.runs,
                ", ".join(s.tools),
            ]
            rows.append(self._tags(question) | dict(zip(columns, values, strict=True)))
        return pd.DataFrame(rows, columns=list(dict.fromkeys([*columns, *self.grid.dimensions])))

    def coverage(self, *dimensions: str) -> "pd.DataFrame":
        """A row for each combination of values: how many `questions` run, and how many drafts are `waiting`.

        Args:
            *dimensions: The dimensions to cross. By default, the grid's first group.
        """
        import pandas as pd

        for name in dimensions:
            if name not in self.grid.dimensions:
                raise TideError(f"{self._file} has no '{name}'; {suggest(name, list(self.grid.dimensions))}")
        group = list(dimensions) or next(iter(self.grid.groups), [])
        grid = replace(self.grid, cover=self.grid.cover.model_copy(update={"every": [group]}))
        running, waiting = (
            Counter(c for tags in side for c in grid.cells_of(tags)) for side in self._running_and_waiting()
        )
        return pd.DataFrame([dict(c) | {"questions": running[c], "waiting": waiting[c]} for c in grid.cells])

    @property
    def gaps(self) -> list[str]:
        """The cells that the grid asks for and no running question has."""
        covered: set[Cell] = {
            cell for tags in self._running_and_waiting()[0] for cell in self.grid.cells_of(tags)
        }
        return [cell_name(cell) for cell in self.grid.cells if cell not in covered]

    def tuples(self, count: int | None = None) -> list[Tags]:
        """The combinations of values to draft questions for next.

        Args:
            count: How many. By default, enough to close the gaps that have no draft waiting.
        """
        if not self.grid.dimensions:
            return []
        running, waiting = self._running_and_waiting()
        return covering(self.grid, running + waiting, count)

    def draft(
        self,
        count: int | None = None,
        *,
        model: str = OFFLINE,
        max_cost: float | None = None,
        price: tuple[float, float] | None = None,
    ) -> list[str]:
        """Drafts a question for each of `tuples(count)`, saves each at once, and returns their ids.

        Args:
            count: How many. By default, enough to close the gaps.
            model: `PROVIDER:MODEL`. Offline, a template writes them.
            max_cost: The most to spend, in dollars.
            price: Dollars for a million input and output tokens, for a model whose price is not known.
        """
        from tqdm.auto import tqdm

        if not self.grid.dimensions:
            raise TideError(f'there is no {self._file}; write one, with a line such as topic = ["a", "b"]')
        meter = meter_for(self.suite.config, max_cost, model=model, price=price)
        writer = Model(model, meter=meter, role="drafter")
        about = self.suite.config.description or self.suite.name
        wanted, made, problem = self.tuples(count), [], "the model's reply was unreadable or a repeat"
        with tqdm(wanted, desc="Drafting", disable=writer.stand_in) as progress:
            for tags in progress:
                existing = [question.scenario for question in self.questions]
                try:
                    draft = draft_question(writer, about, self.grid, tags, existing)
                except ModelError as error:
                    problem = str(error)
                    break
                if draft:
                    files.append_shared(self.suite.folder / stored.DRAFTS, [draft])
                    made.append(draft.id)
                progress.set_postfix_str(f"${meter.budget.spent:.4f}")
        if len(made) < len(wanted):
            said = f"{len(made)} of {len(wanted)} questions were drafted: {problem}. Draft again for the rest"
            warnings.warn(said, TideWarning, stacklevel=2)
        return made

    def accept(
        self,
        id: str,
        *,
        turns: list[str] | None = None,
        tools: list[str] | None = None,
        tags: Tags | None = None,
    ) -> None:
        """Accepts a question as it now reads, or with edits.

        Args:
            id: The question's id.
            turns: The user's messages.
            tools: The tools that a good answer needs.
            tags: New values for its dimensions.
        """
        question = self._question(id)
        now, original = question.scenario, question.original
        given = [turns] if isinstance(turns, str) else now.turns if turns is None else turns
        if not (turns := [turn.strip() for turn in given if turn.strip()]):
            raise TideError(f"'{id}' would have no question left; write one, or reject it")
        for name, value in (tags or {}).items():
            known = [
                *self.grid.dimensions.get(name, ()),
                *([NONE] if name in self.grid.cover.optional else []),
            ]
            if value not in known and value != now.dimensions.get(name):
                raise TideError(f"{self._file} has no {name} '{value}'; {suggest(value, known)}")
        added = {name for entry in tools or () for name in entry.split("|")}
        if added := added - {
            name for s in (*self._own, now) for entry in s.tools for name in entry.split("|")
        }:
            offered = sorted(self._tools)
            for name in sorted(added.difference(offered)) if offered else ():
                raise TideError(
                    f"the agent of {self.suite.name} has no tool '{name}'; {suggest(name, offered)}"
                )
        dimensions = now.dimensions | (tags or {})
        edits: dict[str, Any] = {"tools": now.tools if tools is None else tools, "dimensions": dimensions}
        if turns != [turn.strip() for turn in original.turns]:
            edits |= {"turns": turns, "dimensions": self.grid.counted(dimensions, turns)}
        edits = {field: value for field, value in edits.items() if value != getattr(original, field)}
        self._decide(question, "edited" if edits else "accepted", **edits)

    def reject(self, id: str) -> None:
        """Takes a question out of the suite's runs.

        Args:
            id: The question's id.
        """
        self._decide(self._question(id), "rejected")

    def undo(self, id: str) -> None:
        """Puts a question back to not reviewed, as it was first written.

        Args:
            id: The question's id.
        """
        self._decide(self._question(id), "not reviewed")

    def undo_last(self) -> Review | None:
        """Takes back the last decision, on whichever question, and returns it. What stood before it stands again."""
        log = self.suite.folder / stored.REVIEWS
        current = {(q.original.id, stored.wording_of(q.original)) for q in self.questions}
        lines = (line for line in files.read_lines(Review, log) if (line.scenario, line.wording) in current)
        if not (made := changes(lines, lambda line: line.scenario)):
            return None
        last, earlier = made[-1]
        earlier = earlier or Review(scenario=last.scenario, wording=last.wording, decision="not reviewed")
        files.append_shared(log, [earlier.model_copy(update={"undoes": True, "created": utc_now()})])
        return last

    def run_name(self, model: str | None = None) -> str:
        """A name for a run of the questions as they now stand. It changes with them, the suite's code and the model.

        Args:
            model: The model that will answer.
        """
        asked = [question.scenario.model_dump(mode="json") for question in self.questions if question.runs]
        return f"{self.suite.name}-design-{digest([self.suite.version, self.suite.settings(), model, asked])[:6]}"

    @cached_property
    def _tools(self) -> set[str]:
        return known_tools(self.suite)

    def review(self) -> "ReviewWidget":
        """A widget in which to accept, edit or reject each question."""
        from tide_lab.designing.review_widget import ReviewWidget

        return ReviewWidget(self)

    def _question(self, id: str) -> Question:
        known = {question.original.id: question for question in self.questions}
        if id not in known:
            raise TideError(f"{self.suite.name} has no question '{id}'; {suggest(id, list(known))}")
        return known[id]

    def _decide(self, question: Question, decision: stored.Decision, **edits: Any) -> None:
        wording = stored.wording_of(question.original)
        review = Review(scenario=question.original.id, wording=wording, decision=decision, **edits)
        files.append_shared(self.suite.folder / stored.REVIEWS, [review])

    def _tags(self, question: Question) -> Tags:
        return self.grid.counted(question.scenario.dimensions, question.scenario.turns)

    def _running_and_waiting(self) -> tuple[list[Tags], list[Tags]]:
        """The tags of the questions that run, and of the drafts that wait for a decision."""
        standing = [question for question in self.questions if question.status != "rejected"]
        return [self._tags(q) for q in standing if q.runs], [self._tags(q) for q in standing if not q.runs]

    @property
    def finding(self) -> str:
        running, cells, gaps = len(self._running_and_waiting()[0]), len(self.grid.cells), len(self.gaps)
        start = f"{counted(running, 'question')} {'runs' if running == 1 else 'run'}"
        if not cells:
            return f"{start}, with no dimensions to cover."
        return f"{start}, covering {f'{cells - gaps:,} of' if gaps else 'all of'} the grid's {counted(cells, 'cell')}."

    def _repr_html_(self) -> str:
        questions = self.questions
        status = Counter(question.status for question in questions)
        running = [question for question in questions if question.runs]
        unread = sum(q.status == "not reviewed" and bool(q.original.written_by) for q in running)
        templates = sum(q.original.written_by == stored.TEMPLATE and q.status == "accepted" for q in running)
        strays = {
            f"{name}: {value}"
            for question in running
            for name, value in self._tags(question).items()
            if value != NONE and value not in self.grid.dimensions.get(name, [value])
        }
        notes = {
            f"Model-written and not yet reviewed: {unread:,} of the {counted(len(running), 'question')}.": unread,
            f"Accepted as a template wrote them, with no model and no edit: {templates:,}.": templates,
            f"Tags that the grid does not define: {', '.join(sorted(strays))}.": strays,
            "There is no grid.toml, so the grid is only the values that the questions have.": not self._file.exists(),
        }
        decided = [f"{status[word]:,} {word}" for word in ("accepted", "edited", "rejected")]
        tiles = [
            (
                "Reviewed",
                f"{len(questions) - status['not reviewed']:,} of {len(questions):,}",
                ", ".join(decided),
            ),
            ("Gaps", f"{len(self.gaps):,}", "cells that no question covers"),
            ("Drafts waiting", f"{len(self._running_and_waiting()[1]):,}", "they run only once accepted"),
        ]
        shown = [note for note, applies in notes.items() if applies]
        return page.headline(
            self.finding, eyebrow="Scenario design", title=self.suite.name, tiles=tiles, notes=shown
        )._repr_html_()

    def __repr__(self) -> str:
        return f"{self.suite.name}: {self.finding}"
