"""A judge: a Markdown brief and a model. It is shown a trace's content and nothing else."""

import json
import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from tide_lab.errors import TideError, suggest
from tide_lab.judging.examples import examples_text
from tide_lab.judging.labelled import labelled, question_of
from tide_lab.models.interface import Reply
from tide_lab.models.meter import Meter
from tide_lab.models.model import OFFLINE, Model
from tide_lab.records.base import digest
from tide_lab.records.trace import Trace
from tide_lab.records.verdict import JudgeIdentity, Verdict
from tide_lab.suites.code import code_fingerprint
from tide_lab.suites.config import JudgeConfig, Member, SuiteConfig
from tide_lab.suites.metering import meter_for
from tide_lab.suites.scaffold import STARTER
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace
from tide_lab.text import read_text

_FRAME = Path(__file__).with_name("frame.md")
_FENCED = re.compile(r"\A```(?:json)?(.*)```\Z", re.DOTALL)


class PassOrFail(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    critique: str  # first, so that the verdict follows from it
    verdict: Literal["pass", "fail"]

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"


class YesOrNo(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    critique: str
    answer: Literal["yes", "no"]

    @property
    def passed(self) -> bool:
        return self.answer == "yes"


class Unreadable(Exception):
    """The judge gave no verdict, twice."""

    def __init__(self, last: Reply) -> None:
        ended = last.stop_reason
        why = "was not the JSON asked for" if ended == "end_turn" else f"ended in {ended}"
        super().__init__(f"the judge's reply {why}, twice")
        self._last = last

    def __reduce__(self) -> tuple[type, tuple[Reply]]:
        """So that it can come back from a cluster's worker."""
        return Unreadable, (self._last,)


def judge_config(suite: Suite | None, name: str | None) -> tuple[str, JudgeConfig]:
    """The named judge or the suite's first. Where there is none, the starter brief serves."""
    judges = suite.config.judges if suite else {}
    judges = judges or {"overall": JudgeConfig(brief=str(STARTER / "judges" / "overall.md"))}
    name = name or next(iter(judges))
    if name not in judges:
        raise TideError(f"there is no judge '{name}'; {suggest(name, list(judges))}")
    return name, judges[name]


def open_judge(
    workspace: Workspace,
    suite: Suite | None,
    name: str | None,
    model: str | None = None,
    max_cost: float | None = None,
    price: tuple[float, float] | None = None,
) -> "Judge":
    """`model` replaces the judge's own, which makes it another judge with verdicts of its own."""
    name, config = judge_config(suite, name)
    config = config.model_copy(update={"model": model or config.model})
    ledger = workspace.verdicts.new_ledger()
    meter = meter_for(suite.config if suite else SuiteConfig(), max_cost, ledger, config.model, price)
    parts = [read_text((suite.folder if suite else Path()) / config.brief).strip()]
    if suite and config.examples:
        pool = labelled(workspace, suite.name, question_of(suite, name))
        parts.append(examples_text(config.examples, pool, f"{suite.file}, [judges.{name}]"))
    return Judge(suite, name, config, "\n\n".join([*parts, read_text(_FRAME)]), meter)


def record_of(trace: Trace) -> str:
    return json.dumps(trace.content, ensure_ascii=False)


class Judge:
    def __init__(
        self,
        suite: Suite | None,
        name: str,
        config: JudgeConfig | Member,
        brief: str,
        meter: Meter,
        form: type[PassOrFail | YesOrNo] = PassOrFail,
    ) -> None:
        stand_in = None
        if config.model == OFFLINE:
            if suite is None or config.stand_in is None:
                raise TideError(f"the judge '{name}' has no offline stand-in; name a model with --model")
            stand_in = suite.resolve(config.stand_in)
        self.model = Model(config.model, stand_in=stand_in, meter=meter, role="judge")
        self.meter = meter
        self.suite = suite
        self.limits = (suite.config if suite else SuiteConfig()).limits
        self.max_tokens = config.max_tokens
        self.schema = form.model_json_schema()
        self._form = form
        self.recipe = {
            "name": name,
            "config": config,
            "brief": brief,
            "form": form,
        }  # to make it again elsewhere
        settings = {"max_tokens": config.max_tokens, **meter.config(config.model).options}
        if stand_in:
            settings["stand_in"] = code_fingerprint(stand_in)
        self.identity = JudgeIdentity(
            fingerprint=digest([brief, config.model, settings]),
            name=name,
            model=config.model,
            brief=brief,
            settings=settings,
        )

    def ask(self, content: str, text: str, asking: int = 0) -> Verdict:
        """`content` is the hash that the verdict on `text` is kept under."""
        spent = 0.0
        for _ in range(2):
            reply = self.model.ask(
                text, system=self.identity.brief, schema=self.schema, max_tokens=self.max_tokens
            )
            spent += reply.cost_usd or 0
            if verdict := self.read(reply, content, asking, spent):
                return verdict
        raise Unreadable(reply)

    def read(self, reply: Reply, content: str, asking: int, cost_usd: float | None) -> Verdict | None:
        if reply.stop_reason != "end_turn":
            return None
        try:
            said = self._form.model_validate_json(_FENCED.sub(r"\1", reply.text.strip()))
        except ValidationError:
            return None
        return Verdict(
            hash=content,
            judge=self.identity.fingerprint,
            asking=asking,
            passed=said.passed,
            critique=said.critique,
            cost_usd=cost_usd,
        )
