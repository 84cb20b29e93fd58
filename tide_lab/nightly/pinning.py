"""Pins a baseline: makes its standard while the code is good, and lets git see both."""

import warnings
from typing import TYPE_CHECKING

import tomlkit

from tide_lab.errors import TideError, TideWarning
from tide_lab.nightly.steps import Steps
from tide_lab.records import files
from tide_lab.records.base import utc_now
from tide_lab.records.run import Run
from tide_lab.suites.scaffold import stop_ignoring
from tide_lab.suites.suite import Suite
from tide_lab.text import read_text

if TYPE_CHECKING:
    from tide_lab.studies.verbs import StudyingVerbs


def pin(lab: "StudyingVerbs", suite: Suite, run: Run) -> None:
    """The earlier pin stands unless the new standard is finished and graded."""
    if run.missing or not run.rows:
        raise TideError(f"'{run.name}' is incomplete; finish it with `tide-lab resume {run.folder.name}`")
    steps, config = Steps(lab, suite), suite.config.nightly
    # The name holds until the pin succeeds, so that pinning again after an outage pays for nothing twice.
    plan = [run.name, str(run.info.created), config.pinned, suite.version, suite.settings(), config.model]
    standard = steps.new_standard(run.name, plan, probe=True)
    comparison = lab.compare(run, standard, grader=steps.score([standard, run]).name)
    document = tomlkit.parse(read_text(suite.file))
    document.setdefault("nightly", tomlkit.table()).update(
        baseline=run.name, pinned=utc_now().isoformat(), standard=standard.name
    )
    files.replace(suite.file, tomlkit.dumps(document))
    stop_ignoring(lab.path, [run.folder.name, standard.name])
    if comparison.grader_verdict == "worse":
        said = f"today's code does worse than '{run.name}', and is now the standard. {comparison.sentence}"
        warnings.warn(said, TideWarning, stacklevel=3)
