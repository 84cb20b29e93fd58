"""The command that runs the code checks."""

from collections import Counter
from typing import Annotated, Any

import typer

from tide_lab.commands import Json, RunName, Scheduler, SuiteName, emit, open_lab, quiet_stdout
from tide_lab.errors import TideError, suggest

app = typer.Typer()
_EXAMPLES = 3  # failures shown for each check


@app.command()
def check(
    run: RunName,
    suite: SuiteName = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Add the checks that are off by default.")
    ] = False,
    gate: Annotated[
        list[str] | None, typer.Option(metavar="CHECK", help="Exit 1 if this check fails.")
    ] = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run the code checks over a run. It is free."""
    lab = open_lab(scheduler)
    with quiet_stdout():
        opened, checker = lab.runs[run], lab.checker(run, suite=suite, everything=everything)
        if unknown := [name for name in gate or [] if name not in checker.names]:
            raise TideError(
                f"--gate {unknown[0]} is not a check that is on; {suggest(unknown[0], checker.names)}"
            )
        rows = lab.check(opened, suite=suite, everything=everything).to_dict("records")
    tripped = any(row["status"] == "fail" and row["check"] in (gate or []) for row in rows)
    emit(as_json, rows, "\n".join([_check_table(rows, checker.names), *opened.notes]), ok=not tripped)


def _check_table(rows: list[dict[str, Any]], names: list[str]) -> str:
    counts = Counter((row["check"], row["status"]) for row in rows)
    width = max(map(len, ["check", *names]))
    lines = [f"{'check':{width}}   pass   fail   skip"]
    lines += [
        f"{name:{width}}" + "".join(f"{counts[name, s]:7}" for s in ("pass", "fail", "skip"))
        for name in names
    ]
    for name in (name for name in names if counts[name, "fail"]):
        failures = [row for row in rows if row["check"] == name and row["status"] == "fail"]
        lines += [
            "",
            name,
            *(f"  {row['scenario']}@{row['repeat']}: {row['detail']}" for row in failures[:_EXAMPLES]),
        ]
        if len(failures) > _EXAMPLES:
            lines.append(f"  and {len(failures) - _EXAMPLES} more; --json lists them all")
    return "\n".join(lines)
