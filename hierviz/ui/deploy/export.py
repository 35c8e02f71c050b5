"""The policy's file, and the few lines that use it."""

import streamlit as st

from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.deployment import Deployment, Policy
from hierviz.deployment.deploying import cut_warnings, policy_from_json
from hierviz.errors import counted, some_of
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.messages import plain, show_warnings

_FILE = "policy.json"
_PYTHON = """\
import hierviz

policy = hierviz.load_policy("{file}"{classes}).to(scores.device)
nodes, confidences = policy(scores)  # your model's output, a row for each example
answers = [policy.tree.ids[node] for node in nodes.tolist()]
"""


def show_export(goal: Goal, deployment: Deployment) -> None:
    st.subheader("Policy", anchor=False)
    source = {"run": goal.run.title, "split": goal.selection.split}
    source |= {"held_out": goal.report_on} if goal.report_on else {}

    def export() -> tuple[str, Policy]:
        text = deployment.policy_json(**source)
        return text, policy_from_json(text)

    calibration = deployment.parts.calibration
    with st.spinner("Preparing the policy"):
        key = deployment.parts, goal.target, goal.confidence_level, *source.values()
        text, policy = calibration._memo.get(Policy, key, export)
    st.markdown(plain(_contents(policy, is_limited=calibration.predictions.readout.candidates is not None)))
    show_warnings(cut_warnings(calibration))
    st.download_button(
        f"Download {_FILE}",
        text,
        _FILE,
        "application/json",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    classes = ", classes=your_models_classes" if policy.columns is None else ""
    st.code(_PYTHON.format(file=_FILE, classes=classes), "python")
    st.caption(
        "It is a torch module: it moves between devices, and passes torch.export. For a file of scores:"
    )
    scores = "scores.npy" if policy.top_k is None else "top_k.jsonl"
    st.code(f"hierviz predict {_FILE} {scores} --output answers.parquet", "bash")


def _contents(policy: Policy, is_limited: bool) -> str:
    reading = f"{PARAMETRISATIONS[policy.parametrisation].title}, temperature {policy.temperature:g}"
    sentences = [
        f"One file holds the tree, the threshold, the evidence for it, and how to read the scores: {reading}."
    ]
    if policy.columns is None:
        sentences.append(
            "Top-k lists don't tell the order of the model's columns, so name them when you load it."
        )
    else:
        names = (
            policy.tree.names[node] if (node := policy.tree.lookup.identify(name)) else name
            for name in policy.columns
        )
        sentences.append(
            f"It takes {counted(len(policy.columns), 'column')}, in this order: {some_of(names, 3)}"
        )
        if not sentences[-1].endswith("…"):
            sentences[-1] += "."
    if policy.top_k:
        sentences.append(
            f"It keeps each row's top {policy.top_k} probabilities, as the calibration examples did."
        )
    if is_limited:
        sentences.append(
            f"It keeps your limit on answers: {counted(len(policy.candidates), 'node')} and the root."
        )
    return " ".join(sentences)
