"""A run that was saved, and so has only its fronts."""

from dataclasses import dataclass, replace

from hierviz.core.engine import Hardware
from hierviz.core.progress import Progress
from hierviz.core.readout import Readout, Settings
from hierviz.errors import InputError
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.saving import saved_run
from hierviz.evaluation.score_sources import NO_SCORES
from hierviz.evaluation.truth import Truth
from hierviz.project.runs import RunOnSplit
from hierviz.project.sources import has_own_labels, load_class_set


@dataclass(frozen=True, kw_only=True)
class SavedRun(RunOnSplit):
    """An evaluation brings its labels; predictions take the split's."""

    _ids_may_count_rows = True

    def entries(self) -> list[str | None]:
        split = self.split
        return [self.run.fronts[self.split_name], split.labels, split.classes, split.examples]

    def readout(self) -> Readout:
        return self._inferred(self._settings(), Hardware(), None).readout

    def has_labels(self) -> bool:
        return self.brings_labels() or has_own_labels(self.folder, self.hierarchy, self.split)

    def brings_labels(self) -> bool:
        key = self.folder.stamp([self.run.fronts[self.split_name]])
        return self.folder.memory.inputs.get(
            "brings labels", key, lambda: self._opened()[1] is not None, keep=4096
        )

    def _opened(self) -> tuple[Predictions, Truth | None]:
        folder, entry = self.folder, self.run.fronts[self.split_name]
        class_set, memo = load_class_set(folder, self.hierarchy), folder.memory.inputs
        key = class_set, folder.stamp([entry])
        return memo.get(SavedRun, key, lambda: saved_run(folder.locate(entry), class_set, memo))

    def _inferred(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Predictions:
        predictions, _ = self._opened()
        readout = predictions.readout
        if (settings.parametrisation, settings.temperature) != (readout.parametrisation, readout.temperature):
            raise InputError(
                f"This run has only its fronts, which are those of {readout.parametrisation} at temperature "
                f"{readout.temperature:g}. Keep to those, or add its scores."
            )
        if settings.candidates is not None or settings.min_threshold > readout.min_threshold:
            raise InputError(NO_SCORES)
        if self.run.order == "confirmed":
            return replace(predictions, readout=readout.with_order(assumed=False))
        return predictions

    def _computed(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Evaluation:
        predictions, (_, truth) = self._inferred(settings, hardware, progress), self._opened()
        if truth is None:
            return predictions._with(self._matched_labels(predictions._given_rows, predictions.readout))
        if self.run.order == "confirmed":
            truth = replace(truth, order_assumed=False)
        return Evaluation(predictions, replace(truth, unseen=truth.unseen | self.split.unseen))
