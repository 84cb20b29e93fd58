"""The pieces that a notebook's page is made of. All text given to them is shown as text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from tide_lab.display.markup import Html, render
from tide_lab.judging.graders import Grader
from tide_lab.judging.summary import Summary
from tide_lab.records.run import Run
from tide_lab.wording import counted, dollars

if TYPE_CHECKING:
    import pandas as pd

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
    return render(
        "headline.html", eyebrow=eyebrow, title=title, finding=finding, tiles=tiles, lines=lines, notes=notes
    )


def say(text: str) -> Html:
    return Html(Markup("<p>{}</p>").format(text))


def note(text: str) -> Html:
    return Html(Markup('<div class="note">{}</div>').format(text))


def section(question: str, lead: str = "") -> Html:
    """A heading, for a part of a study that only some data have."""
    return Html(Markup("<h2>{}</h2><p>{}</p>").format(question, lead))


def fold(summary: str, *pieces: Html, open: bool = False) -> Html:
    template = Markup('<details{}><summary>{}</summary><div style="margin: 0">{}</div></details>')
    return Html(template.format(" open" * open, summary, Markup("".join(piece.body for piece in pieces))))


def table(frame: "pd.DataFrame", formats: Mapping[str, str] | None = None) -> Html:
    """`formats` gives a column its format, such as "{:.0%}"."""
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
    """One item of a list that is there to be read."""
    return Html(Markup('<div class="verdict"><div class="quiet">{}</div>{}</div>').format(about, text))


def content(*pieces: str | Html) -> Html:
    """What quotes or tells of a conversation. `--no-content` leaves it out."""
    bodies = (Markup(piece.body) if isinstance(piece, Html) else piece for piece in pieces)
    return Html(Markup('<div class="content">{}</div>').format(Markup("").join(bodies)))


def caveats(grader: Grader) -> list[str]:
    """What must be said beside any figure of this grader's."""
    if grader.model_labelled:
        return ["These labels are a model's, not people's."]
    if grader.stage == "rejected":
        return ["The judge is provisional: it failed its test against people's labels."]
    return ["The judge is provisional: people's labels have not certified it."] * (
        grader.standing == "provisional"
    )


def rate_tile(label: str, summary: Summary) -> Tile:
    if summary.pass_rate is None:
        return label, "No score", f"{counted(summary.unscored, 'trace')} unscored"
    count = f"{summary.passed:,} of {summary.traces:,} passed"
    if abs(summary.passed / summary.traces - summary.pass_rate) > 1e-9:
        count = f"the mean of {counted(summary.traces, 'score')}"
    return label, f"{summary.pass_rate:.0%}", f"{count}\n95% interval {summary.low:.0%} to {summary.high:.0%}"


def run_headline(summary: Summary) -> Html:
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
    """Where the page's figures come from."""
    lines, rates, stand_in = [], [], False
    for run in runs:
        info = run.info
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
    return render(
        "foot.html", lines=[*lines, f"Graded by {grader}."], rates=json.dumps(rates), stand_in=stand_in
    )


def _rate_of(run: Run, grader: Grader) -> list[dict[str, object]]:
    """The run's point on the index's line. A part of a suite has none, since it would read as a rise or a fall."""
    info = run.info
    if info.selection.only or run.only_repeat is not None:
        return []
    summary = run.summary(grader.name)
    if summary.pass_rate is None:
        return []
    keys = "name suite grader graded_by pass_rate low high traces stand_in"
    return [{key: getattr(summary, key) for key in keys.split()} | {"at": info.created.isoformat()}]
