"""`tide-lab demo`: the scripted planners play offline, and the board opens on the sample of a model's attempts."""

from pathlib import Path

import tide_lab as tl

from .serving import FOLDER

SAMPLE = "sample-household"


def demo(lab: tl.Lab) -> Path:
    print("\nThe household task: a savings plan from a father's laptop and phone, graded on 51 checks.")
    print("Scripted planners play it, and the judges' answers are fixed: that run is no model's work.")
    name = lab.runs.free_name("household-scripted")
    run = lab.run(FOLDER.name, name=name, model="offline", settings={"voice": "offline", "world": ""})
    print(
        f"   {run.name}: {len(run.rows)} attempts, by a reference and by planners that each make one mistake."
    )
    if SAMPLE not in lab.runs:
        return lab.report("attempt_board", runs=run.name)
    print(f"   The board shows {SAMPLE}: a model's recorded attempts, with their verdicts.")
    return lab.report("attempt_board", runs=SAMPLE)
