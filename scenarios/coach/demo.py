"""`tide-lab demo`: one whole cycle, from the first release to the fixed one."""

import shutil
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import tide_lab as tl

from .parts import DEFAULTS, FIRST_RELEASE, FOLDER

SUITE = FOLDER.name
# A live run draws luck of its own, as it would from a real model. The two sides of a proof share theirs.
_RERUN_SEED, _ROUND_2_SEED = 1, 2
_BY_A_MODEL = ("sample-model-round-1", "sample-model-round-2")


def demo(lab: tl.Lab) -> Path:
    before, after = cycle(lab)
    print("\n6. Write it up: the failure types, and the whole cycle for someone who has never seen an eval.")
    lab.report("error_analysis", runs=f"{before.name},{after.name}")
    summary = lab.report("cycle_summary", before=before.name, after=after.name)
    print(f"   {summary}")
    if all(name in lab.runs for name in _BY_A_MODEL):
        print("\n7. The same two rounds, as a capable model answered them and another judged them.")
        print(f"   {lab.compare(*_BY_A_MODEL).sentence}")
        summary = lab.report("cycle_summary", before=_BY_A_MODEL[0], after=_BY_A_MODEL[1])
    print(f"   Read this one first: {summary}")
    return summary


def cycle(lab: tl.Lab) -> "tuple[tl.Run, tl.Run]":
    print("The Coach, on a synthetic household, from a first release with planted faults to the fixed one.")
    print("Its model and its judge are rule-based stand-ins: the figures say nothing about any real model.")

    print("\n1. Round 1: ask the first release every question, live. Check the answers and judge them.")
    first = round_one(lab, lab.runs.free_name("round-1"))
    _graded(lab, first)

    print("\n2. Fix the prompt, and prove it on frozen replays: the same questions, clock and tool outputs.")
    replay = _prove_prompt(lab, first, "v2")
    print(f"   Read what broke: {lab.report('round_comparison', before=first.name, after=replay.name)}")
    replay = _prove_prompt(lab, first, "v3")

    print("\n3. A replay cannot show a fix to tools, engine or data. Ask what still fails again, live, on")
    print("   both sides, since some failures pass by luck. Change one layer at a time.")
    _prove_live(lab, replay)

    print("\n4. Round 2: ask the fixed Coach every question, live.")
    second = round_two(lab, lab.runs.free_name("round-2"))
    _graded(lab, second)
    print(f"   {lab.compare(first, second).sentence}")

    print("\n5. The planted faults, counted from the judge's critiques.")
    old, new = planted(first), planted(second)
    print(f"   {'':42}round 1  round 2")
    for name, fault in faults().items():
        print(f"   {fault['setting']:8}{name:34}{old[name]:7}{new[name]:9}")
    others = [len(run.failed()) - sum(found.values()) for run, found in ((first, old), (second, new))]
    print(f"   {'':8}{'any other failure':34}{others[0]:7}{others[1]:9}")
    return first, second


def round_one(lab: tl.Lab, name: str) -> "tl.Run":
    run = lab.run(SUITE, name=name, model="offline", settings={**DEFAULTS, **FIRST_RELEASE})
    lab.judge(run, model="offline")
    return run


def round_two(lab: tl.Lab, name: str) -> "tl.Run":
    run = lab.run(SUITE, name=name, model="offline", settings=dict(DEFAULTS), seed=_ROUND_2_SEED)
    lab.judge(run, model="offline")
    return run


def faults() -> dict[str, dict[str, str]]:
    return tomllib.loads((FOLDER / "first_release" / "faults.toml").read_text(encoding="utf-8"))


def planted(run: "tl.Run") -> Counter[str]:
    """How many of a run's critiques name each planted fault."""
    critiques = list(run.table.critique.dropna())
    return Counter(
        name for name, fault in faults().items() for text in critiques if fault["critique"] in text
    )


def samples(lab: tl.Lab) -> None:
    """Replaces the stand-ins' two sample runs, and their verdicts, with both rounds of today's suite."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        shutil.copytree(FOLDER, scratch / "scenarios" / SUITE, ignore=shutil.ignore_patterns("__pycache__"))
        runs = [round_one(tl.Lab(scratch), "sample-round-1"), round_two(tl.Lab(scratch), "sample-round-2")]
        places = {f"runs/{run.name}": f"runs/{run.name}" for run in runs}
        for target in places.values():
            shutil.rmtree(lab.path / target, ignore_errors=True)
        left_out = shutil.ignore_patterns("*.lock", ".*")
        for source, target in (places | {"labels/verdicts": "labels/sample/verdicts"}).items():
            shutil.copytree(scratch / source, lab.path / target, ignore=left_out, dirs_exist_ok=True)


def _prove_prompt(lab: tl.Lab, first: "tl.Run", version: str) -> "tl.Run":
    name = lab.runs.free_name(f"prompt-{version}")
    replay = lab.replay(first, name=name, model="offline", settings={"prompt": version})
    lab.judge([first, replay], model="offline")
    comparison = lab.compare(first, replay)
    print(f"   {name}: {comparison.sentence}")
    if comparison.broken:
        print(f"   It broke {', '.join(comparison.broken)}.")
    return replay


def _prove_live(lab: tl.Lab, replay: "tl.Run") -> None:
    def again(name: str, changes: dict[str, str]) -> "tl.Run":
        return lab.run(
            SUITE,
            name=lab.runs.free_name(name),
            model="offline",
            settings=replay.info.settings | changes,
            only=f"failed:{replay.name}",
            seed=_RERUN_SEED,
        )

    baseline = again("before-fixes", {})
    fixes = [again(f"{layer}-v2", {layer: "v2"}) for layer in ("tools", "engine", "data")]
    lab.judge([baseline, *fixes], model="offline")
    asked, failed = len(baseline.rows), len(baseline.failed())
    print(f"   {baseline.name}: {asked - failed} of the {asked} pass this time, with no fix at all.")
    for run in fixes:
        print(f"   {run.name}: {lab.compare(baseline, run).sentence}")


def _graded(lab: tl.Lab, run: "tl.Run") -> None:
    rows = lab.check(run)
    failed = Counter(rows[rows["status"] == "fail"]["check"]).most_common()
    print(f"   {run.name}: {run.summary().finding}")
    print(f"   Failed code checks: {', '.join(f'{count} {name}' for name, count in failed) or 'none'}.")
