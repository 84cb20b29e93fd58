"""A judge: a Markdown brief and a model. It is shown a trace's content and nothing else."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tide_lab.errors import TideError, suggest
from tide_lab.judging.brief import BUILT_IN, QUESTION, system_prompt
from tide_lab.judging.forms import OnScale, PassOrFail, ReplyForm, WithEvidence, read_form
from tide_lab.judging.shortening import shorten
from tide_lab.models.interface import LIMIT_OPTIONS, Reply
from tide_lab.models.meter import Meter
from tide_lab.models.model import OFFLINE, Model
from tide_lab.records.base import digest
from tide_lab.records.run_folder import RunFolder
from tide_lab.records.trace import Trace
from tide_lab.records.verdict import JudgeIdentity, Verdict, is_question
from tide_lab.suites.code import code_fingerprint
from tide_lab.suites.config import MAX_CHARACTERS, JudgeConfig, Member, SuiteConfig
from tide_lab.suites.metering import meter_for
from tide_lab.suites.scaffold import STARTER
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace

_MORE_ROOM = 8  # times the tokens, after a cut-off
_MOST_ROOM = 64_000  # what current models allow


class NoVerdict(Exception):
    """Leaves one trace unscored. The message says why, and what to do."""


@dataclass(frozen=True)
class Shown:
    """What a judge is sent for one trace."""

    text: str
    cut: int = 0  # characters


def judge_config(suite: Suite | None, name: str | None) -> tuple[str, JudgeConfig]:
    """The named judge or the suite's first. Where there is none, the starter brief serves.

    A built-in brief's name, or a question, also names a judge, which takes the model of the suite's first.
    """
    judges = suite.config.judges if suite else {}
    judges = judges or {"overall": JudgeConfig(brief=str(STARTER / "judges" / "overall.md"))}
    first = next(iter(judges))
    name = name or first
    if name in judges:
        return name, judges[name]
    if name not in BUILT_IN and not is_question(name):
        raise TideError(f"there is no judge '{name}'; {suggest(name, [*judges, *BUILT_IN])}")
    shared = judges[first].model_dump(include={"model", "max_tokens", "max_characters"})
    return name, JudgeConfig(brief=QUESTION if is_question(name) else f"builtin:{name}", **shared)


def open_judge(
    workspace: Workspace,
    suite: Suite | None,
    name: str | None,
    model: str | None = None,
    max_cost: float | None = None,
    price: tuple[float, float] | None = None,
    runs: Sequence[RunFolder] = (),
) -> "Judge":
    """`model` replaces the judge's own, which makes it another judge. `runs` are those that it is to judge."""
    name, config = judge_config(suite, name)
    config = config.model_copy(update={"model": model or config.model})
    ledger = workspace.verdicts.new_ledger()
    meter = meter_for(suite.config if suite else SuiteConfig(), max_cost, ledger, config.model, price)
    return Judge(suite, name, config, system_prompt(workspace, suite, name, config, runs), meter)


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
        form: type[ReplyForm] | None = None,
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
        options = meter.config(config.model).options
        self._limit_option = next((key for key in reversed(LIMIT_OPTIONS) if key in options), None)
        self._max_tokens: int = options[self._limit_option] if self._limit_option else config.max_tokens
        self._max_characters = config.max_characters
        self._config = config if isinstance(config, JudgeConfig) else JudgeConfig(brief="")
        scale, asked = sorted(self._config.scale), self._config.brief == QUESTION
        self._form: type[ReplyForm] = form or (OnScale if scale else WithEvidence if asked else PassOrFail)
        self.schema = self._form.model_json_schema()
        self.recipe = {
            "name": name,
            "config": config,
            "brief": brief,
            "form": form,
        }  # to make it again elsewhere
        settings = {"max_tokens": config.max_tokens, **options}
        if scale:
            self.schema["properties"]["level"]["enum"] = scale
            settings |= {"scale": scale, "pass_mark": self._config.pass_mark}
        if config.max_characters != MAX_CHARACTERS:
            settings["max_characters"] = config.max_characters
        if stand_in:
            settings["stand_in"] = code_fingerprint(stand_in)
        self.identity = JudgeIdentity(
            fingerprint=digest([brief, config.model, settings]),
            name=name,
            model=config.model,
            brief=brief,
            settings=settings,
        )

    def prepare(self, text: str) -> Shown:
        """Raises NoVerdict for a trace that this judge cannot grade."""
        needs_reference = self._config.brief == "builtin:reference"
        if needs_reference and json.loads(text).get("reference", {}).keys() <= {"users_private_goal"}:
            raise NoVerdict("there is no reference to judge by; give the scenario `expected` or `calls`")
        if fitted := shorten(text, self._max_characters):
            return Shown(*fitted)
        raise NoVerdict(
            f"the trace is over {self._max_characters:,} characters even with its tool outputs cut; raise the "
            "judge's max_characters in suite.toml, on a model that takes more"
        )

    def ask(self, content: str, text: str, asking: int = 0) -> Verdict:
        """`content` is the hash that the verdict on `text` is kept under."""
        shown, spent, verdict, reply = self.prepare(text), 0.0, None, None
        for _ in range(2):
            reply = self.model.ask(  # under this name, the limit outranks one in the model's options
                shown.text, system=self.identity.brief, schema=self.schema, max_output_tokens=self.room(reply)
            )
            spent += reply.cost_usd or 0
            verdict = self.read(reply, content, asking, spent, shown) or verdict
            if verdict and (verdict.evidence or self._form is not WithEvidence):
                break
        if verdict is None:
            assert reply
            raise self.unreadable(reply)
        return verdict

    def room(self, last: Reply | None) -> int:
        """The tokens allowed for a reply, after the `last` one on the same trace. Thinking may have used them up."""
        if last and last.stop_reason == "max_tokens":
            return max(self._max_tokens, min(_MORE_ROOM * self._max_tokens, _MOST_ROOM))
        return self._max_tokens

    def unreadable(self, last: Reply) -> NoVerdict:
        """Why a trace stays unscored after its second reply."""
        ended = last.stop_reason
        if ended == "max_tokens":
            setting = (
                f"{self._limit_option} in the model's options" if self._limit_option else "its max_tokens"
            )
            return NoVerdict(
                f"the judge ran out of tokens, which its thinking counts against; raise {setting} in suite.toml "
                f"(now {self._max_tokens:,})"
            )
        why = "was not the JSON asked for" if ended == "end_turn" else f"ended in {ended}"
        return NoVerdict(f"the judge's reply {why}, twice")

    def read(
        self, reply: Reply, content: str, asking: int, cost_usd: float | None, shown: Shown | None
    ) -> Verdict | None:
        """A quotation is kept only if it is in what was shown."""
        said = read_form(self._form, reply.text) if reply.stop_reason == "end_turn" else None
        if said is None or (isinstance(said, OnScale) and said.level not in self._config.scale):
            return None
        quoted = said.evidence if isinstance(said, WithEvidence) else ""
        return Verdict(
            hash=content,
            judge=self.identity.fingerprint,
            asking=asking,
            passed=self._config.passes(said.level) if isinstance(said, OnScale) else said.passed,
            critique=said.critique,
            level=said.level if isinstance(said, OnScale) else None,
            evidence=quoted if quoted and shown and _occurs(quoted, shown.text) else "",
            cut=shown.cut if shown else 0,
            cost_usd=cost_usd,
        )


def _occurs(quotation: str, record: str) -> bool:
    """By letters and digits alone, since a model drops Markdown and JSON's escapes. "…" may stand for a gap."""

    def letters(text: str) -> str:
        return re.sub(r"\\[nrt]|[\W_]", "", text).casefold()

    whole, parts = letters(record), [letters(part) for part in re.split(r"…|\.{3}", quotation)]
    return any(parts) and all(part in whole for part in parts)
