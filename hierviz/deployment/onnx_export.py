"""A policy as an ONNX model, which is checked against the policy before anyone gets it."""

import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from hierviz.core.kernels.plain import PLAIN, Kernels
from hierviz.core.parametrisations import EveryNode, Values
from hierviz.core.readout import BY_RECALL, Readout
from hierviz.deployment.onnx_check import Trial, check_answers
from hierviz.deployment.policy_file import Decision
from hierviz.errors import InputError, quoted

if TYPE_CHECKING:
    from hierviz.deployment.policy import Policy

INPUT, OUTPUTS = "scores", ["node", "confidence"]
_OPSET = 18
_MARGIN = 32 * torch.finfo(torch.float32).eps
# The dial of expected_recall is a quotient of small differences, which magnifies their rounding.
_DIAL_MARGIN = 32 * _MARGIN


def onnx_is_installed() -> bool:
    return all(map(find_spec, ("onnx", "onnxscript", "onnxruntime")))


def check_onnx_is_installed() -> None:
    if not onnx_is_installed():
        raise InputError(
            'Export to ONNX needs the "onnx" extra. Run `pip install ".[onnx]"` in the folder of hierviz, '
            "or just `pip install onnx onnxscript onnxruntime`."
        )


def check_is_ours(readout: Readout) -> None:
    if own := [source.parametrisation for source in readout.sources if source.own]:
        raise InputError(
            f"There is no ONNX model for {quoted(own[0])}, as only hierviz's own parametrisations can be "
            "exported. Use the policy in torch, or `hierviz predict`."
        )


def checked_onnx(policy: "Policy") -> bytes:
    check_is_ours(policy._readout)
    check_onnx_is_installed()
    if policy.pool_by is not None:
        raise InputError(
            f"The promise is about rows pooled by {quoted(policy.pool_by)}, and an ONNX model answers each "
            "row by itself. Use `hierviz predict`, or export a policy that was calibrated without pooling."
        )
    trial, columns = Trial.for_policy(policy), [intake.columns for intake in policy._intakes]
    exact = policy._remade(policy._decision(), columns, PLAIN)
    exported = policy._remade(_with_margin(exact), columns, _OnnxKernels())
    further = policy._remade(_with_margin(exported), columns, PLAIN)
    content = _exported_apart(exported.eval(), trial.first(5), _metadata(policy))
    check_answers(content, trial, exact, further)
    return content


class _OnnxKernels(Kernels):
    def add_up(self, table: Tensor, terms: Tensor, offsets: Tensor) -> Tensor:
        # embedding_bag would become a loop with a turn for each sum, which is slow on a large tree.
        owners = torch.zeros_like(terms).scatter(0, offsets, torch.ones_like(offsets)).cumsum(0) - 1
        rows = table.index_select(0, terms)
        totals = table.new_zeros(offsets.shape[0], table.shape[1])
        return totals.scatter_add(0, owners[:, None].expand_as(rows), rows)


def _with_margin(policy: "Policy") -> Decision:
    """A calibrated threshold equals the confidence of examples that must not be answered, perhaps many.

    Another runtime rounds differently, and could lift them all above it. A budget's threshold lies just
    below examples that must be answered, so its margin is downwards.
    """
    margin = _DIAL_MARGIN if policy.rule == BY_RECALL else _MARGIN
    # A sigmoid of logits is in float64, where 1 − p keeps its precision.
    p = EveryNode(policy._two_steps)(
        torch.zeros(1, len(policy._two_steps.columns.nodes), dtype=torch.float32)
    )
    is_fine_near_1 = policy._two_steps.takes is Values.LOGITS and p.dtype == torch.float64

    sign = -1 if policy.evidence.get("metric") == "answer_rate" else 1

    def moved(threshold: float) -> float:
        step = margin * threshold * (1 - threshold if is_fine_near_1 else 1)
        return threshold + min(sign * step, (1 - threshold) / 2)

    decision = policy._decision()
    if not isinstance(decision, tuple):
        return moved(decision)
    return tuple(
        replace(tier, branches=tuple(replace(one, threshold=moved(one.threshold)) for one in tier.branches))
        for tier in decision
    )


def _metadata(policy: "Policy") -> dict[str, object]:
    # A threshold that was set by hand is not the one that the evidence is about.
    evidence = policy.evidence if policy.threshold == policy._first_threshold else {}
    return {
        "columns": policy.members or policy.columns,
        **({"sites": policy.sites} if policy.sites else {}),
        "node_ids": policy.tree.ids,
        "node_names": policy.tree.names,
        "node_parents": policy.tree.parents.tolist(),
        "parametrisation": policy.parametrisation,
        "promise": evidence.get("promise"),
        "evidence": evidence,
    }


def _exported_apart(policy: "Policy", trial: Trial, metadata: dict[str, object]) -> bytes:
    """In a process of its own. While torch exports, other threads of its process get wrong results."""
    script = f"import sys, {__name__} as export; export._serve_request(sys.argv[1])"
    with TemporaryDirectory() as folder:
        path = Path(folder) / "policy.onnx"
        process = subprocess.run(
            [sys.executable, "-P", "-c", script, path],
            input=pickle.dumps((policy, trial, metadata)),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        if process.returncode:
            last_lines = process.stderr.decode(errors="replace").strip().splitlines()[-5:]
            raise InputError(
                f"The ONNX exporter of torch {torch.__version__} stopped with status {process.returncode}. "
                "Check the free memory, and that onnx and onnxscript are up to date. " + "\n".join(last_lines)
            )
        return path.read_bytes()


def _exported(policy: "Policy", trial: Trial, metadata: dict[str, object]) -> bytes:
    import onnx
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass
    from onnxscript import optimizer

    arguments, batch = trial.arguments(), {0: "batch"}
    program = torch.onnx.export(
        policy,
        (),
        kwargs=arguments,
        input_names=_input_names(trial),
        output_names=OUTPUTS,
        dynamic_shapes={
            name: [batch] * len(given) if isinstance(given, list) else batch
            for name, given in arguments.items()
        },
        opset_version=_OPSET,
        # Its rewriting takes a factor such as 0.999999 for 1.
        optimize=False,
        verbose=False,
    )
    assert program is not None
    optimizer.inline(program.model)
    optimizer.fold_constants(program.model)
    optimizer.remove_unused_nodes(program.model)
    # Each step comes with a traceback, and so with this machine's paths.
    ClearMetadataAndDocStringPass()(program.model)
    model = program.model_proto
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    return bytes(model.SerializeToString())


def _input_names(trial: Trial) -> list[str]:
    count = len(trial.scores)
    names = [INPUT] if count == 1 else [f"{INPUT}_{number + 1}" for number in range(count)]
    return names if trial.sites is None else [*names, "site_index"]


def _serve_request(path: str) -> None:
    Path(path).write_bytes(_exported(*pickle.load(sys.stdin.buffer)))
