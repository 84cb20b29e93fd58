"""Grades one plan with Python alone, as in a container. No judge is asked."""

import argparse
import json
import sys
from pathlib import Path

from .attempt import GradingError, Log, read, read_answers
from .grade import grade


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m grading", description=__doc__)
    parser.add_argument("--plan", type=Path, required=True, help="if it is not there, the reward is 0")
    parser.add_argument("--log", type=Path, required=True, help="the attempt's log, from the service")
    parser.add_argument("--world", type=Path, required=True, help="a folder with that world's key.json")
    parser.add_argument("--answers", help="in the judges' place: yes, no, or a JSON file of answers by check")
    parser.add_argument("--out", type=Path, help="a folder for grade.json and reward.json")
    options = parser.parse_args()
    try:
        graded = grade(
            read(options.plan) if options.plan.is_file() else None,
            Log.parse(read(options.log), str(options.log)),
            options.world,
            read_answers(options.answers) if options.answers else None,
        )
        report = json.dumps(graded.as_json(), indent=1)
        if options.out:
            options.out.mkdir(parents=True, exist_ok=True)
            (options.out / "grade.json").write_text(report)
            (options.out / "reward.json").write_text(json.dumps(graded.rewards()))
    except (GradingError, OSError) as error:
        print(f"grading: {error}", file=sys.stderr)
        return 2
    print(report)
    return 0


if __name__ == "__main__":
    sys.exit(main())
