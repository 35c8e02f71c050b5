"""What an import will do. A page previews it, and `importing.commit` carries it out."""

from dataclasses import dataclass, field
from enum import Enum

from hierviz.evaluation.any_run import AnyRun
from hierviz.notes import Note, merged_notes
from hierviz.project.features import SplitFeatures
from hierviz.project.manifest import Manifest
from hierviz.project.runs import RunOnSplit


class Action(Enum):
    START = "starts a new run"
    JOIN = "joins the run of that title"
    CORRECT = "corrects the run of that title"
    LABEL = "takes these labels"
    PASS_OVER = "is passed over"


@dataclass(frozen=True)
class Placement:
    """What becomes of one file of scores, or one saved run."""

    action: Action
    title: str
    name: str
    """Of the run that it starts, joins, corrects or repeats."""
    split: str
    reason: str = ""

    def in_words(self) -> str:
        return f"{self.title} {self.action.value}. {self.reason}".strip()


@dataclass
class Plan:
    manifest: Manifest
    """The project as it will be."""
    placements: list[Placement] = field(default_factory=list)
    sources: dict[str, RunOnSplit] = field(default_factory=dict)
    """By name, the runs that will be new or changed."""
    results: dict[str, AnyRun] = field(default_factory=dict)
    """Of each of those. On a split with no labels they are predictions."""
    features: dict[str, SplitFeatures] = field(default_factory=dict)
    """By the split's name."""
    notes: list[Note] = field(default_factory=list)

    def surprises(self) -> list[Note]:
        """The placements that a user who saw no preview should hear of."""
        return [
            Note(placement.action.name.lower(), placement.in_words())
            for placement in self.placements
            if placement.reason and placement.action is not Action.JOIN
        ]

    def warnings(self) -> list[Note]:
        titles = self.manifest.run_titles()
        about = {titles[name]: result.warnings for name, result in self.results.items()}
        about |= {self.manifest.splits[name].title: found.warnings for name, found in self.features.items()}
        return [*self.notes, *merged_notes(about)]
