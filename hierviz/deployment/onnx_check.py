"""Trying an exported policy in onnxruntime. An exporter's mistake raises no error of its own."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor

from hierviz.core.parametrisations import Values
from hierviz.deployment.intake import Intake
from hierviz.errors import InputError

if TYPE_CHECKING:
    from hierviz.deployment.policy import Policy

_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2**21, 9, 257
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Trial:
    """What a policy is called with."""

    scores: list[Tensor]
    sites: Tensor | None

    @classmethod
    def for_policy(cls, policy: "Policy") -> Self:
        cells = max(len(policy.tree), *(len(intake.known_columns()) for intake in policy._intakes))
        count = min(max(_CELLS // cells, _FEWEST_ROWS), _MOST_ROWS)
        # The third row from the end has a site with no list.
        sites = torch.arange(count, device="cpu") % max(len(policy.sites), 1)
        sites[-3] = len(policy.sites)
        return cls(
            [_trial_scores(intake, count) for intake in policy._intakes], sites if policy.sites else None
        )

    def first(self, rows: int) -> Self:
        sites = None if self.sites is None else self.sites[:rows]
        return replace(self, scores=[one[:rows] for one in self.scores], sites=sites)

    def tensors(self) -> list[Tensor]:
        """In the order of the model's inputs."""
        return self.scores if self.sites is None else [*self.scores, self.sites]

    def arguments(self) -> dict[str, Any]:
        scores = {"scores": self.scores if len(self.scores) > 1 else self.scores[0]}
        return scores if self.sites is None else scores | {"site_index": self.sites}


def _trial_scores(intake: Intake, count: int) -> Tensor:
    """Rows that hesitate between two leaves, from barely to very sure. The last two are unusable."""
    readout, random = intake.readout, np.random.default_rng(0)
    tree, columns = readout.tree, readout.columns_for(intake.known_columns()).nodes
    first = random.integers(len(tree.leaves), size=count)
    second = (first + random.geometric(0.2, count)) % len(tree.leaves)
    support = np.zeros((count, len(tree)))
    for row, pair in enumerate(zip(tree.leaves[first], tree.leaves[second], strict=True)):
        for leaf in pair:
            support[row, tree.lineage(leaf)] = random.uniform(0.3, 1)
    logits = random.uniform(0, 16, (count, 1)) * (2 * support[:, columns] - 1)
    scores = torch.tensor(logits + random.normal(size=logits.shape), device="cpu") * readout.temperature
    if (takes := readout.kind.takes) is not Values.LOGITS:
        scores = scores.softmax(1) if takes is Values.DISTRIBUTION else (scores / 2).sigmoid()
    scores[-2, -1], scores[-1, -1] = torch.nan, torch.inf
    return scores.float()


def check_answers(model: bytes, trial: Trial, exact: "Policy", further: "Policy") -> None:
    """The two policies have thresholds just on either side of the model's. Where they agree, so must it."""
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    for batch in (trial, trial.first(1)):
        inputs = zip(session.get_inputs(), batch.tensors(), strict=True)
        nodes, p = map(torch.from_numpy, session.run(None, {one.name: fed.numpy() for one, fed in inputs}))
        expected_nodes, expected_p = exact(**batch.arguments())
        is_same = torch.isclose(p, expected_p, rtol=0, atol=_ROUNDING, equal_nan=True)
        # Rounding may also choose between two nodes that are equally confident.
        own_p = torch.from_numpy(exact._confidences_of(nodes.numpy()[None], batch.scores, batch.sites)[0])
        is_tie = (own_p - expected_p).abs() < _ROUNDING / 10
        is_same &= (nodes == expected_nodes) | is_tie
        if wrong := int((~is_same & (expected_nodes == further(**batch.arguments())[0])).sum()):
            raise InputError(
                f"The ONNX model gave other answers than the policy for {wrong} of {len(nodes)} trial rows, "
                f"with torch {torch.__version__} and onnxruntime {onnxruntime.__version__}, so it was not "
                "exported. Install the versions in requirements.txt and requirements-dev.txt, or run the "
                "policy in torch."
            )
