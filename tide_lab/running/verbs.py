"""The verbs that make a run."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tide_lab.errors import TideError, TideWarning
from tide_lab.models.model import OFFLINE, Model
from tide_lab.records.run import Run
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.scenario import Scenario
from tide_lab.running.execution import OnTrace, execute
from tide_lab.running.launching import RunRequest, live_run, replay_run, with_models
from tide_lab.suites.config import SuiteConfig
from tide_lab.suites.metering import meter_for
from tide_lab.suites.scenarios import load_scenarios
from tide_lab.suites.suite import Suite
from tide_lab.suites.verbs import Price, Verbs


class RunningVerbs(Verbs):
    def model(self, name: str = OFFLINE, *, suite: str | None = None, max_cost: float | None = None) -> Model:
        """A model to call outside a run, under the suite's prices and cap."""
        owner = self.suite(suite) if suite else None
        config = owner.config if owner else SuiteConfig()
        stand_in = owner.resolve(config.stand_in) if owner and config.stand_in else None
        return Model(name, stand_in=stand_in, meter=meter_for(config, max_cost))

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
    ) -> Run:
        """Asks a suite's scenarios, live. `only` takes ids, `DIMENSION=VALUE` and `failed:RUN`."""
        opened = self.suite(suite)
        name = name or self._dated(suite)
        model, settings = with_models(opened, model, settings or {})
        order = RunRequest(name, self._failed, model, price, settings, repeats, only, max_cost, seed)
        scenarios = load_scenarios(opened, opened.settings(settings))
        return self._start(opened, live_run(opened, order, scenarios), scenarios, concurrency)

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
    ) -> Run:
        """Asks a run's questions again under today's code, with its clock and its tool outputs."""
        source = self._open(run)
        if source.missing:
            raise TideError(
                f"'{source.name}' is incomplete; finish it with `tide-lab resume {source.folder.name}`"
            )
        opened = self._suite_of(source, suite)
        name = name or self.runs.free_name(f"{source.folder.name[:80]}-replay")
        order = RunRequest(name, self._failed, model, price, settings or {}, repeats, only, max_cost, seed)
        recorded = {key: row.dimensions for key, row in source.rows.items()}
        return self._start(opened, replay_run(opened, order, source.info, recorded), [], concurrency)

    def resume(
        self,
        run: Run | str,
        *,
        max_cost: float | None = None,
        concurrency: int | None = None,
        price: Price | None = None,
    ) -> Run:
        """Finishes a run. `max_cost` is the cap on all of its spending, what is already spent included."""
        stopped = self._open(run)
        if stopped.missing or (stopped.info.plan and not stopped.info.layers):
            suite = self._suite_of(stopped)
            with stopped.folder.locked(), _exporting(suite, stopped.folder.name) as on_trace:
                info = stopped.info
                info.max_cost = info.max_cost if max_cost is None else max_cost
                info.price = price or info.price
                scenarios = load_scenarios(suite, info.settings) if info.kind == "live" else []
                execute(stopped.folder, suite, info, scenarios, concurrency, on_trace, self.scheduler)
        return stopped

    def _failed(self, run: str) -> set[str]:
        return self.runs[run].failed()

    def _start(self, suite: Suite, info: RunInfo, scenarios: list[Scenario], concurrency: int | None) -> Run:
        folder = self.workspace.run_folder(info.name)
        with folder.locked(), _exporting(suite, info.name) as on_trace:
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
