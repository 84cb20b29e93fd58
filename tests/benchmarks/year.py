"""How `tide-lab runs` grows with the nights: ten times the nights may take at most twelve times as long."""

import contextlib
import io
import tempfile
import time
from datetime import date, timedelta

import tide_lab as tl
from tide_lab.records import files
from tide_lab.records.verdict import Judging
from tide_lab.suites.commands import runs


def add_nights(lab, first, last):
    """Each night is the sample round with answers of its own, and so verdicts of its own."""
    sample = lab.runs["sample-round-2"]
    traces, judging = list(sample.traces()), next(files.read_lines(Judging, sample.folder.judgings_file))
    verdicts = dict(lab.workspace.verdicts.verdicts(judging.judge))
    for number in range(first, last):
        folder = lab.workspace.run_folder(f"night-coach-{date(2026, 1, 1) + timedelta(number)}-replay")
        folder.write(sample.info.model_copy(update={"name": folder.name}))
        hashes = [f"{number:04}{trace.hash[4:]}" for trace in traces]
        pairs = list(zip(traces, hashes, strict=True))
        files.append(folder.traces_file, [trace.model_copy(update={"hash": new}) for trace, new in pairs])
        files.append(folder.judgings_file, [judging])
        files.append(
            lab.workspace.verdicts.folder / f"{judging.judge}.jsonl",
            [verdicts[trace.hash].model_copy(update={"hash": new}) for trace, new in pairs],
        )
    assert lab.runs[folder.name].summary().unscored == 0


def seconds(lab, **options):
    """Of CPU, with the rows indexed and the verdicts not yet read."""
    for _ in range(2):
        next(lab.path.glob("labels/verdicts/*.jsonl")).touch()
        start = time.process_time()
        with contextlib.chdir(lab.path), contextlib.redirect_stdout(io.StringIO()):
            runs(**options)
    return time.process_time() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        lab = tl.Lab(folder)
        lab.init()
        times = []
        for first, last in ((0, 36), (36, 360)):
            add_nights(lab, first, last)
            times.append((seconds(lab), seconds(lab, every=True)))
    for command, few, many in zip(("runs", "runs --all"), *times, strict=True):
        print(
            f"{command}: {few:.2f} s after 36 nights, {many:.2f} s after 360: {many / few:.1f} times (at most 12)"
        )


if __name__ == "__main__":
    main()
