"""The verb that reviews a stored run's masking."""

from tide_lab.masking.masker import mask_text, mask_trace
from tide_lab.masking.review import MaskingReview, review
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.run import Run
from tide_lab.records.storing import store_run
from tide_lab.suites.verbs import Verbs


class MaskingVerbs(Verbs):
    def masking(self, run: Run | str, *, copy: str | None = None, suite: str | None = None) -> MaskingReview:
        """Lists what still looks personal in a run, and what was masked most often. The run is never changed.

        The result's `remaining` and `masked` are DataFrames.

        Args:
            run: A run, or its name.
            copy: A name for a new run: a copy masked by today's rules.
            suite: The suite whose `[masking]` rules apply, if not the run's own.
        """
        run = self._open(run)
        owner = self.suite(suite) if suite else run.suite
        rules = owner.config.masking.model_copy(update={"enabled": True}) if owner else MaskingRules()
        result = review(run.name, run.traces(), rules)
        if copy is not None:
            key, info = self.workspace.masking_key(), run.info
            info.name = copy
            info.notes = [mask_text(note, rules) for note in info.notes]
            info.notes.append(f"A copy of the run {run.name}, masked again.")
            if info.stopped:
                info.stopped.detail = mask_text(info.stopped.detail, rules)
            if info.plan is not None and run.only_repeat is not None:
                info.plan = {scenario: [repeat] for scenario, repeat in run.planned}
            traces = (mask_trace(trace, rules, key) for trace in run.traces())
            store_run(self.workspace.run_folder(copy), traces, lambda: info)
            result.copy = copy
        return result
