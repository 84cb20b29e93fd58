"""`Lab.run`, `Lab.replay`, `Lab.resume` and `Lab.model`."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError, TideWarning
from tide_lab.models.model import OFFLINE, Model
from tide_lab.records.run import Run
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.scenario import Scenario
from tide_lab.running.execution import OnTrace, execute
from tide_lab.running.launching import NO_SUITE, RunRequest, choose_agent, live_run, replay_run, with_models
from tide_lab.running.unseen import refuse_unseen_replay
from tide_lab.suites.config import SuiteConfig
from tide_lab.suites.metering import meter_for
from tide_lab.suites.scenarios import load_scenarios
from tide_lab.suites.suite import Suite
from tide_lab.suites.verbs import Price, Verbs


class RunningVerbs(Verbs):
    def model(
        self,
        name: str = OFFLINE,
        *,
        suite: str | None = None,
        max_cost: float | None = None,
        price: Price | None = None,
    ) -> Model:
        """A model to call outside a run, under a cost cap.

        Args:
            name: `PROVIDER:MODEL`, or "offline" for the suite's stand-in.
            suite: The suite whose prices, limits and stand-in apply.
            max_cost: The cap in dollars on all calls to the returned model. By default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
        """
        owner = self.suite(suite) if suite else None
        config = owner.config if owner else SuiteConfig()
        stand_in = owner.resolve(config.stand_in) if owner and config.stand_in else None
        return Model(name, stand_in=stand_in, meter=meter_for(config, max_cost, model=name, price=price))

    def run(
        self,
        suite: str,
        *,
        name: str | None = None,
        model: str | Sequence[str] | None = None,
        settings: dict[str, Any] | None = None,
        repeats: int = 1,
        only: str | Sequence[str] | None = None,
        max_cost: float | None = None,
        concurrency: int | None = None,
        price: Price | None = None,
        seed: int = 0,
        crash_probe: bool = True,
    ) -> Run:
        """Runs the agent on a suite's scenarios with its real tools, and records a trace of each.

        Args:
            suite: The name of a folder under `scenarios/`.
            name: A name for the run. By default, the suite's name with the date and time.
            model: `PROVIDER:MODEL`, in place of the agent's own. A suite with `model_setting` takes several.
            settings: Changes to the suite's `[settings]`.
            repeats: How many times to ask each scenario.
            only: Which scenarios to ask: ids, `DIMENSION=VALUE` or `failed:RUN`. By default, all.
            max_cost: The cost cap in dollars. By default, the suite's.
            concurrency: How many scenarios run at once. By default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
            seed: Varies what an offline stand-in answers.
            crash_probe: Whether to stop, with no score, if the first scenarios all crash alike.
        """
        opened = self.suite(suite)
        name = name or self._dated(suite)
        model, settings = with_models(opened, model, settings or {})
        request = RunRequest(
            name, self._failed, model, price, settings, repeats, only, max_cost, seed, crash_probe
        )
        scenarios = load_scenarios(opened, opened.settings(settings))
        return self._start(opened, live_run(opened, request, scenarios), scenarios, concurrency)

    def replay(
        self,
        run: Run | str,
        *,
        name: str | None = None,
        model: str | None = None,
        settings: dict[str, Any] | None = None,
        repeats: int | None = None,
        only: str | Sequence[str] | None = None,
        max_cost: float | None = None,
        concurrency: int | None = None,
        price: Price | None = None,
        seed: int = 0,
        suite: str | None = None,
        live: str | Sequence[str] = (),
        prompt: str | Path | None = None,
        crash_probe: bool = True,
    ) -> Run:
        """Runs today's agent on a run's questions, with the recorded clock and tool outputs.

        With `prompt`, or where the run has no agent, a plain tool loop over `model` answers.

        Args:
            run: The run to replay, or its name.
            name: A name for the new run. By default, the old name with "-replay".
            model: `PROVIDER:MODEL`, in place of the agent's own. The recorded run's does not carry over.
            settings: Changes to the settings, on top of those that the recorded run was given.
            repeats: How many times to ask each scenario. By default, as often as it was recorded.
            only: Which scenarios to ask: ids, `DIMENSION=VALUE` or `failed:RUN`. By default, all.
            max_cost: The cost cap in dollars. By default, the suite's.
            concurrency: How many scenarios run at once. By default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
            seed: Varies what an offline stand-in answers.
            suite: The suite whose agent answers, if not the run's own.
            live: Read-only tools that run for real where the recording has no exact answer: names or patterns.
            prompt: A file with a system prompt, in place of the recorded one. No agent is run.
            crash_probe: Whether to stop, with no score, if the first scenarios all crash alike.
        """
        source = self._open(run)
        if source.missing:
            raise TideError(
                f"'{source.name}' is incomplete; finish it with `tide-lab resume {source.folder.name}`"
            )
        opened = self._suite_or_defaults(suite or source.info.suite)
        name = name or self.runs.free_name(f"{source.folder.name[:80]}-replay")
        request = RunRequest(
            name, self._failed, model, price, settings or {}, repeats, only, max_cost, seed, crash_probe
        )
        recorded = {key: row.dimensions for key, row in source.rows.items()}
        info = replay_run(opened, request, source.info, recorded)
        choose_agent(info, opened, live, prompt)
        refuse_unseen_replay(opened, info, source)
        return self._start(opened, info, [], concurrency)

    def resume(
        self,
        run: Run | str,
        *,
        max_cost: float | None = None,
        concurrency: int | None = None,
        price: Price | None = None,
    ) -> Run:
        """Finishes a run that was capped or interrupted. Finished traces are not asked again.

        Args:
            run: The run, or its name.
            max_cost: A new cap in dollars on all of the run's spending, what is already spent included.
            concurrency: How many scenarios run at once. By default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
        """
        stopped = self._open(run)
        if stopped.missing or (stopped.info.plan and not stopped.info.layers):
            suite = self._suite_or_defaults(stopped.info.suite)
            with stopped.folder.locked(), _exporting(suite, stopped.folder.name) as on_trace:
                info = stopped.info
                info.max_cost = info.max_cost if max_cost is None else max_cost
                info.price = price or info.price
                scenarios = load_scenarios(suite, info.settings) if info.kind == "live" else []
                execute(stopped.folder, suite, info, scenarios, concurrency, on_trace, self.scheduler)
        return stopped

    def _suite_or_defaults(self, name: str | None) -> Suite:
        return self.suite(name) if name else Suite(self.path / "scenarios" / NO_SUITE, SuiteConfig())

    def _failed(self, run: str) -> set[str]:
        return self.runs[run].failed()

    def _offer_to_resume(self, info: RunInfo) -> None:
        """For a cell that is run again after an interrupt: it refuses under the same name, and warns under another."""
        request = {"kind", "suite", "source", "model", "settings", "seed", "plan"}
        same_name = self.workspace.run_folder(info.name).exists()
        for name in [info.name] if same_name else self.workspace.run_names():
            earlier = self.workspace.run_folder(name).read()
            interrupted = earlier.stopped is not None and earlier.stopped.kind == "interrupted"
            if not (
                same_name
                or (interrupted and earlier.model_dump(include=request) == info.model_dump(include=request))
            ):
                continue
            if (run := self.runs[name]).rows and run.missing:
                offer = (
                    f"'{name}', which stopped after {len(run.rows):,} of {len(run.planned):,} traces; "
                    f"lab.resume({name!r}) or `tide-lab resume {name}` asks only for the rest"
                )
                if same_name:
                    raise TideError(
                        f"there is already a run named {offer}. To start afresh, pick another name"
                    )
                warnings.warn(
                    f"This repeats {offer}. Starting afresh as '{info.name}'", TideWarning, stacklevel=4
                )

    def _start(self, suite: Suite, info: RunInfo, scenarios: list[Scenario], concurrency: int | None) -> Run:
        folder = self.workspace.run_folder(info.name)
        with folder.locked(), _exporting(suite, info.name) as on_trace:
            self._offer_to_resume(info)
            folder.claim()
            execute(folder, suite, info, scenarios, concurrency, on_trace, self.scheduler)
        return self.runs[info.name]


@contextmanager
def _exporting(suite: Suite, run: str) -> Iterator[OnTrace]:
    if suite.config.export.endpoint is None:
        yield lambda trace: None
        return
    from tide_lab.exchange.otlp import Exporter

    exporter = Exporter(suite.config.export)
    try:
        yield lambda trace: exporter.send(trace, run)
    finally:
        if problem := exporter.close():
            warnings.warn(problem, TideWarning, stacklevel=2)
