"""A workspace and its verbs."""

from tide_lab.checking.verbs import CheckingVerbs
from tide_lab.designing.verbs import DesigningVerbs
from tide_lab.exchange.verbs import ExchangeVerbs
from tide_lab.failures.verbs import FailureVerbs
from tide_lab.judging.verbs import JudgingVerbs
from tide_lab.labelling.verbs import LabellingVerbs
from tide_lab.masking.verbs import MaskingVerbs
from tide_lab.nightly.verbs import NightVerbs
from tide_lab.reporting.verbs import ReportingVerbs
from tide_lab.running.verbs import RunningVerbs
from tide_lab.studies.verbs import StudyingVerbs


class Lab(
    DesigningVerbs,
    FailureVerbs,
    NightVerbs,
    StudyingVerbs,
    RunningVerbs,
    JudgingVerbs,
    ExchangeVerbs,
    CheckingVerbs,
    LabellingVerbs,
    MaskingVerbs,
    ReportingVerbs,
):
    """Wherever a verb takes a run, it takes its name too; `NAME@0` is one repeat of it."""

    def __repr__(self) -> str:
        return f"Lab({str(self.path)!r})"
