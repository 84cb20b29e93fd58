"""A night's replays, and what the gate makes of them."""

from tide_lab.nightly.gate import Gate, Readings
from tide_lab.nightly.records import Night
from tide_lab.nightly.steps import Steps
from tide_lab.nightly.trend import Trend
from tide_lab.records.run import Run
from tide_lab.wording import counted, first_few


def replay_and_gate(steps: Steps, gate: Gate, night: Night, earlier: list[Night]) -> None:
    lab, suite, config = steps.lab, steps.suite, steps.suite.config.nightly
    pinned, promoted = steps.pinned(), lab.runs.get(f"{suite.name}-promoted")
    trusted = _standard(steps, earlier)
    standard = trusted or steps.new_standard(pinned.name, [night.pin, night.name])
    references = [standard, *(lab.runs[name] for name in _promoted_references(earlier, standard.name))]
    sources = {"replay": pinned.name} | ({"promoted": promoted.name} if promoted else {})
    tonight = [steps.replay(source, steps.name(night.name, part), 1) for part, source in sources.items()]
    grader = steps.score([*tonight, *references, *([] if trusted else [pinned])])
    now, usual = gate.read(tonight, grader.name), gate.read([standard], grader.name)

    # A promoted failure is guarded from the night on which it first passes steadily.
    guarded = gate.read(references[1:], grader.name).scores
    names = [name for name, _ in tonight[-1].rows] if promoted else []
    if due := [name for name in names if now.scores[name][0] > min(guarded.get(name, [-1]))]:
        name = steps.name(night.name, "repeats")
        references.append(steps.replay(sources["promoted"], name, config.repeats, due))
        steps.score(references[-1:])
    baseline = gate.read(references, grader.name) if promoted else usual

    night.references, night.tonight = ([run.name for run in runs] for runs in (references, tonight))
    night.grader = str(grader.fingerprint or grader.name)
    trend, recorded = Trend(night, earlier, usual), None if trusted else gate.read([pinned], grader.name)
    suspects = {*gate.suspects(baseline, now), *trend.suspects(now)}
    suspects |= set(gate.suspects(recorded, now, usual) if recorded else [])
    reruns = [
        steps.replay(source, steps.name(night.name, part, "again"), config.reruns, only)
        for (part, source), run in zip(sources.items(), tonight, strict=True)
        if (only := [name for name, _ in run.rows if name in suspects])
    ]
    if reruns:
        steps.score(reruns)
    night.reruns, again = [run.name for run in reruns], gate.read(reruns, grader.name)

    if recorded and (found := gate.find(recorded, now, again, usual)).alarms:
        night.references[0], baseline = pinned.name, recorded  # so tonight's repeats are never the standard
        night.notes.append(
            f"There is no standard, so tonight answered to the pinned run. If the change is meant, "
            f"accept it with `tide-lab baseline {pinned.name}`."
        )
    else:
        found = gate.find(baseline, now, again)
        trend.add(now, again, config.drop_odds)
        if recorded:
            night.notes.append(
                f"The baseline's {config.repeats} repeats were made tonight, and held up against the pinned run."
            )
    night.broken, night.unconfirmed = found.broken, found.unconfirmed
    night.tripped, night.drop_p = found.tripped, found.drop_p
    _conclude(night, found.alarms, baseline, now)
    summary = tonight[0].summary()
    night.notes += [f"Tonight, {summary.finding[0].lower()}{summary.finding[1:]}", *summary.notes]


def _conclude(night: Night, alarms: list[str], baseline: Readings, tonight: Readings) -> None:
    before = {name: scores for name, scores in baseline.scores.items() if name in tonight.scores}
    night.steady = sum(min(scores) == max(scores) > 0 for scores in before.values())
    night.failing = [name for name, scores in before.items() if max(scores) == 0]
    night.flaky = len(before) - night.steady - len(night.failing)
    night.unconfirmed = [name for name in night.unconfirmed if name not in night.fallen]
    if partly := [name for name in night.fallen if name not in night.broken]:
        alarms = [
            *alarms,
            "Taken together, the last nights have more failures than chance explains, most likely in "
            f"{first_few(partly)}.",
        ]
    night.outcome = "regressed" if alarms else "fine"
    night.why = alarms or [
        f"None of the {counted(night.steady, 'steady scenario')} broke, no new tripwire was tripped, "
        "and neither tonight nor the last week shows a drop beyond noise."
    ]


def _standard(steps: Steps, earlier: list[Night]) -> Run | None:
    """The repeats that were made at the pin, or else those that held up against the pinned run on some night."""
    first_release = steps.name("baseline", steps.pin)
    return steps.standard(
        night.references[0]
        for night in reversed(earlier)
        if (night.pin == steps.pin and night.counts) or first_release in night.references
    )


def _promoted_references(earlier: list[Night], standard: str) -> list[str]:
    return next((night.references[1:] for night in reversed(earlier) if standard in night.references), [])
