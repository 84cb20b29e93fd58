"""`tl.page`: the building blocks of a report. Each shows itself in a cell, and escapes the text that it is given."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from tide_lab.display.markup import Html, commands, render
from tide_lab.judging.graders import Grader
from tide_lab.judging.summary import Summary
from tide_lab.records.run import Run
from tide_lab.wording import counted, dollars

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Html",
    "bullets",
    "caveats",
    "content",
    "counted",
    "dollars",
    "entry",
    "fold",
    "foot",
    "headline",
    "note",
    "rate_tile",
    "say",
    "section",
    "table",
    "trace",
]

Tile = tuple[str, str, str]  # label, figure, detail
_SHORT = 24  # characters in a cell that is never wrapped


def headline(
    finding: str,
    *,
    eyebrow: str = "",
    title: str = "",
    tiles: Sequence[Tile] = (),
    lines: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Html:
    """The top of a page. The index of reports lists the page by its title, eyebrow and finding.

    Args:
        finding: The answer, in a sentence.
        eyebrow: Small text above the title, such as the runs' names.
        title: The page's title.
        tiles: Large figures, each as (label, figure, detail). `rate_tile` makes one.
        lines: Further paragraphs.
        notes: Warnings, each in a box.
    """
    return render(
        "headline.html", eyebrow=eyebrow, title=title, finding=finding, tiles=tiles, lines=lines, notes=notes
    )


def say(text: str) -> Html:
    """A paragraph.

    Args:
        text: Plain text.
    """
    return Html(Markup("<p>{}</p>").format(commands(text)))


def note(text: str) -> Html:
    """A warning in a box.

    Args:
        text: Plain text.
    """
    return Html(Markup('<div class="note">{}</div>').format(commands(text)))


def bullets(items: Iterable[str]) -> Html:
    """A bulleted list.

    Args:
        items: Plain text, one to a bullet.
    """
    rows = (Markup("<li>{}</li>").format(commands(item)) for item in items)
    return Html(Markup("<ul>{}</ul>").format(Markup("").join(rows)))


def section(question: str, lead: str = "") -> Html:
    """A heading made in code, for a section that only some data have.

    Args:
        question: The heading.
        lead: The paragraph under it.
    """
    return Html(Markup("<h2>{}</h2>").format(question) + (Markup("<p>{}</p>").format(lead) if lead else ""))


def fold(summary: str, *pieces: Html, open: bool = False) -> Html:
    """A collapsible block.

    Args:
        summary: The line that is always visible.
        *pieces: What it holds.
        open: Whether it starts expanded.
    """
    template = Markup('<details{}><summary>{}</summary><div style="margin: 0">{}</div></details>')
    return Html(
        template.format(" open" if open else "", summary, Markup("".join(piece.body for piece in pieces)))
    )


def table(frame: "pd.DataFrame", formats: Mapping[str, str] | None = None) -> Html:
    """A DataFrame as a table, without its index. A wide one becomes a list on a phone.

    Args:
        frame: The rows. Numbers are rounded to three places unless they have a format.
        formats: A format for each named column, such as `{"rate": "{:.0%}"}`.
    """
    numeric = set(frame.select_dtypes("number"))
    frame = frame.round(dict.fromkeys(numeric - set(formats or ()), 3))
    for name, form in (formats or {}).items():
        frame[name] = frame[name].map(form.format, na_action="ignore")
    rows = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    names = list(frame.columns)
    long = {name for row in rows for name, cell in zip(names, row, strict=True) if len(str(cell)) > _SHORT}
    # On a phone, a table that cannot fit becomes a list.
    wordy = len(names) > 5 or (bool(long) and (len(names) > 3 or names[0] not in long))
    return render("table.html", names=names, rows=rows, numeric=numeric, long=long, wordy=wordy)


def entry(about: str, text: str) -> Html:
    """One item in a list of quotations, such as a judge's critique.

    Args:
        about: Its caption.
        text: The quotation, which `--no-content` leaves out.
    """
    return Html(Markup('<div class="verdict"><div class="quiet">{}</div>{}</div>').format(about, text))


def content(*pieces: str | Html) -> Html:
    """Marks pieces as conversation content, so that `--no-content` leaves them out.

    Args:
        *pieces: Text or other blocks.
    """
    bodies = (Markup(piece.body) if isinstance(piece, Html) else piece for piece in pieces)
    return Html(Markup('<div class="content">{}</div>').format(Markup("").join(bodies)))


def trace(
    run: Run, scenario: str, repeat: int = 0, *, grader: str | None = None, beside: Run | None = None
) -> Html:
    """One trace with its grade, as the explorer shows it.

    Args:
        run: The run that holds it.
        scenario: Its scenario.
        repeat: Its repeat.
        grader: As `--grader` takes it. By default, each run's own.
        beside: Another run, whose trace of the same scenario is set beside it if it has one.
    """
    from tide_lab.display import trace_view

    key = run.trace(scenario, int(repeat)).scenario, int(repeat)
    runs = [run, beside] if beside and key in beside.rows else [run]
    sides = [trace_view.Side.of(one, key, one.grader(grader)) for one in runs]
    return trace_view.beside(*sides) if len(sides) > 1 else sides[0].view()


def caveats(grader: Grader) -> list[str]:
    """The warnings that belong beside a grader's figures, for `headline(notes=…)`.

    Args:
        grader: As `run.grader()` returns it.
    """
    if grader.model_labelled:
        return ["These labels are a model's, not people's."]
    if grader.stage == "rejected":
        return ["The judge is provisional: it failed its test against people's labels."]
    if grader.standing == "provisional":
        return ["The judge is provisional: people's labels have not certified it."]
    return []


def rate_tile(label: str, summary: Summary) -> Tile:
    """A headline tile with a pass rate, its count and its 95% interval.

    Args:
        label: The tile's caption.
        summary: As `run.summary()` returns it.
    """
    if summary.pass_rate is None:
        return label, "No score", f"{counted(summary.unscored, 'trace')} unscored"
    size = summary.sample or summary.traces
    count = f"{summary.passed:,} of {size:,} passed"
    if abs(summary.passed / size - summary.pass_rate) > 1e-9:
        count = f"the mean of {counted(size, 'score')}"
    details = [count, f"95% interval {summary.low:.0%} to {summary.high:.0%}", summary.faults]
    return label, f"{summary.pass_rate:.0%}", "\n".join(filter(None, details))


def run_headline(summary: Summary) -> Html:
    """How a run shows itself in a cell."""
    cost = "unknown" if summary.cost_usd is None else dollars(summary.cost_usd)
    size = f"{counted(summary.scenarios, 'scenario')}, {counted(summary.tool_calls, 'tool call')}"
    tiles = [
        rate_tile("Pass rate", summary),
        ("Traces", f"{summary.traces:,}", size),
        ("Cost", cost, ", ".join(summary.models)),
    ]
    if summary.replay:
        unclean = summary.replay.get("approximate", 0) + summary.replay.get("off-script", 0)
        tiles.append(("Less clean replays", str(unclean), "with an approximate or off-script call"))
    eyebrow = f"{summary.name} · {summary.kind} · {summary.status}"
    return headline(summary.finding, eyebrow=eyebrow, tiles=tiles, notes=summary.notes)


def foot(runs: Iterable[Run], grader: Grader) -> Html:
    """The footer that says where a page's figures come from. It also puts the runs on the index's trend chart.

    Args:
        runs: The runs that the page uses.
        grader: As `run.grader()` returns it.
    """
    lines, rates, names, stand_in = [], [], [], False
    for run in runs:
        info = run.info
        names.append(run.name)
        rates += _rate_of(run, grader)
        stand_in |= run.stand_in
        kind = {"replay": f"replay of {info.source}", "import": f"imported from {info.source}"}.get(
            info.kind, info.kind
        )
        models = ", ".join("offline stand-in" if model == "offline" else model for model in run.models)
        settings = ", ".join(f"{key}={value}" for key, value in info.settings.items())
        commit = f"commit {info.commit}" if info.commit else "no commit recorded"
        parts = [kind, f"{info.created:%Y-%m-%d %H:%M} UTC", models, settings, commit]
        lines.append(f"{run.name}: {' · '.join(part for part in parts if part)}")
    body = render("foot.html", lines=[*lines, f"Graded by {grader}."]).body
    return Html(body, index_data={"rates": rates, "runs": names, "stand_in": stand_in})


def _rate_of(run: Run, grader: Grader) -> list[dict[str, object]]:
    """The run's point on the index's chart. A partial run has none: it would read as a rise or a fall."""
    info = run.info
    if info.selection.only or run.only_repeat is not None:
        return []
    summary = run.summary(grader.name)
    if summary.pass_rate is None:
        return []
    keys = "name suite grader graded_by pass_rate low high traces stand_in"
    return [{key: getattr(summary, key) for key in keys.split()} | {"at": info.created.isoformat()}]
