"""Trying an exported policy in onnxruntime. An exporter's mistake raises no error of its own."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from hierviz.core.parametrisations import Values
from hierviz.errors import InputError

if TYPE_CHECKING:
    from hierviz.deployment.policy import Policy

_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2**21, 9, 257
_ROUNDING = 1e-5


def trial_scores(policy: "Policy") -> Tensor:
    """Rows that hesitate between two leaves, from barely to very sure. The last two are unusable."""
    tree, random = policy.tree, np.random.default_rng(0)
    columns = policy._readout.columns_for(policy._known_columns()).nodes
    count = min(max(_CELLS // max(len(tree), len(columns)), _FEWEST_ROWS), _MOST_ROWS)
    first = random.integers(len(tree.leaves), size=count)
    second = (first + random.geometric(0.2, count)) % len(tree.leaves)
    support = np.zeros((count, len(tree)))
    for row, pair in enumerate(zip(tree.leaves[first], tree.leaves[second], strict=True)):
        for leaf in pair:
            support[row, tree.lineage(leaf)] = random.uniform(0.3, 1)
    logits = random.uniform(0, 16, (count, 1)) * (2 * support[:, columns] - 1)
    scores = torch.tensor(logits + random.normal(size=logits.shape), device="cpu") * policy.temperature
    if (takes := policy._reading.takes) is not Values.LOGITS:
        scores = scores.softmax(1) if takes is Values.DISTRIBUTION else (scores / 2).sigmoid()
    scores[-2, -1], scores[-1, -1] = torch.nan, torch.inf
    return scores.float()


def check_answers(model: bytes, scores: Tensor, exact: "Policy", further: "Policy") -> None:
    """The two policies have thresholds just on either side of the model's. Where they agree, so must it."""
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    for batch in (scores, scores[:1]):
        nodes, p = map(torch.from_numpy, session.run(None, {session.get_inputs()[0].name: batch.numpy()}))
        expected_nodes, expected_p = exact(batch)
        is_same = torch.isclose(p, expected_p, rtol=0, atol=_ROUNDING, equal_nan=True)
        # Rounding may also choose between two nodes that are equally confident.
        own_p = torch.from_numpy(exact._confidences_of(nodes.numpy()[None], batch)[0])
        is_tie = (own_p - expected_p).abs() < _ROUNDING / 10
        is_same &= (nodes == expected_nodes) | is_tie
        if wrong := int((~is_same & (expected_nodes == further(batch)[0])).sum()):
            raise InputError(
                f"The ONNX model gave other answers than the policy for {wrong} of {len(batch)} trial rows, "
                f"with torch {torch.__version__} and onnxruntime {onnxruntime.__version__}, so it was not "
                "exported. Install the versions in requirements.txt and requirements-dev.txt, or run the "
                "policy in torch."
            )
