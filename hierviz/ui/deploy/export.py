"""The policy's file, and the few lines that use it."""

import streamlit as st

from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.core.readout import BY_RECALL, BY_VALUE, USUAL_RULE
from hierviz.deployment import Policy
from hierviz.deployment.base import cut_warnings, policy_from_json
from hierviz.deployment.deploying import AnyDeployment
from hierviz.deployment.onnx_export import check_onnx_is_installed
from hierviz.errors import InputError, counted, some_of
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.messages import plain, show_warnings

_FILE, _ONNX = "policy.json", "policy.onnx"
_HELD = {USUAL_RULE: "the threshold", BY_RECALL: "the rule and its dial", BY_VALUE: "your costs"}
_PYTHON = """\
import hierviz

policy = hierviz.load_policy("{file}"{classes}).to(scores.device)
nodes, confidences = policy(scores)  # your model's output, a row for each example
answers = [policy.tree.ids[node] for node in nodes.tolist()]
"""


def show_export(goal: Goal, deployment: AnyDeployment) -> None:
    st.subheader("Policy", anchor=False)
    source = {"run": goal.run.title, "split": goal.selection.split}
    source |= {"held_out": goal.report_on} if goal.report_on else {}

    def export() -> tuple[str, Policy]:
        text = deployment.policy_json(**source)
        return text, policy_from_json(text)

    calibration = deployment.parts.calibration
    with st.spinner("Preparing the policy"):
        key = deployment, *source.values()
        text, policy = calibration._memo.get(Policy, key, export)
    st.markdown(plain(_contents(policy, is_limited=calibration.predictions.readout.candidates is not None)))
    show_warnings(cut_warnings(calibration))
    with st.container(horizontal=True, vertical_alignment="center"):
        icon = ":material/download:"
        st.download_button(
            f"Download {_FILE}", text, _FILE, "application/json", on_click="ignore", type="primary", icon=icon
        )
        _offer_onnx(policy)
    classes = ", classes=your_models_classes" if policy.columns is None else ""
    st.code(_PYTHON.format(file=_FILE, classes=classes), "python")
    st.caption(
        "It is a torch module: it moves between devices, and passes torch.export. For a file of scores, "
        "with a column for each rank and one that says which rows to review:"
    )
    scores = "scores.npy" if policy.top_k is None else "top_k.jsonl"
    st.code(f"hierviz predict {_FILE} {scores} --ranks --review --output answers.parquet", "bash")


def _offer_onnx(policy: Policy) -> None:
    """It is made on request and before the download, where a failed check can still be told."""
    try:
        check_onnx_is_installed()
    except InputError as error:
        st.caption(plain(error))
        return
    made = st.session_state.get(_ONNX)
    if (made is None or made[0] is not policy) and st.button("Make an ONNX model"):
        with st.spinner("Exporting, and trying the model in onnxruntime"):
            st.session_state[_ONNX] = made = policy, policy.onnx_bytes()
    if made is not None and made[0] is policy:
        st.download_button(f"Download {_ONNX}", made[1], _ONNX, on_click="ignore", icon=":material/download:")


def _contents(policy: Policy, is_limited: bool) -> str:
    reading = f"{PARAMETRISATIONS[policy.parametrisation].title}, temperature {policy.temperature:g}"
    held = "the threshold of each tier" if policy.tiers else _HELD[policy.rule]
    sentences = [f"One file holds the tree, {held}, the evidence, and how to read the scores: {reading}."]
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
