"""The policy's file, and the few lines that use it."""

import streamlit as st

from hierviz.core.readout import BY_RECALL, BY_VALUE, USUAL_RULE
from hierviz.deployment import Policy
from hierviz.deployment.base import cut_warnings, policy_from_json
from hierviz.deployment.deploying import AnyDeployment
from hierviz.deployment.onnx_export import check_is_ours, check_onnx_is_installed
from hierviz.errors import InputError, counted, listed, quoted, some_of
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.downloads import offer_file
from hierviz.ui.messages import plain, show_warnings

_FILE, _ONNX = "policy.json", "policy.onnx"
_HELD = {USUAL_RULE: "the threshold", BY_RECALL: "the rule and its dial", BY_VALUE: "your costs"}
_MODULE = """\
import hierviz

policy = hierviz.load_policy("{file}"{classes}).to({first}.device)
nodes, confidences = policy({scores}{site})  # {comment}
answers = [policy.tree.ids[node] for node in nodes.tolist()]
"""
_POOLING = """\
import hierviz, pandas as pd

policy = hierviz.load_policy("{file}")
batches = hierviz.deployment.predict_batches(policy, {scores}, examples=table{classes})
answers = pd.concat(batches)  # a row for each group
"""


def show_export(goal: Goal, deployment: AnyDeployment) -> Policy:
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
    titles = goal.selection.manifest.run_titles()
    members = [quoted(titles[name]) for name in goal.run.source.run.members or ()]
    is_limited = calibration.predictions.readout.candidates is not None
    st.markdown(plain(_contents(policy, members, is_limited)))
    show_warnings(cut_warnings(calibration))
    with st.container(horizontal=True, vertical_alignment="center"):
        offer_file(f"Download {_FILE}", _FILE, text, type="primary")
        _offer_onnx(policy)
    st.code(_python(policy), "python")
    module = "It is a torch module: it moves between devices, and passes torch.export."
    if policy.pool_by is not None:
        module = "The torch module answers each row by itself, which the promise doesn't cover."
    st.caption(
        f"{module} For a file of scores, with a column for each rank and one that says which rows to review:"
    )
    st.code(f"hierviz predict {_FILE} {_inputs(policy)} --ranks --review --output answers.parquet", "bash")
    return policy


def _python(policy: Policy) -> str:
    names = [f"scores_{number}" for number in range(1, len(policy.members) + 1)] or ["scores"]
    scores = f"[{', '.join(names)}]" if policy.members else names[0]
    classes = ""
    if None in (policy.members or [policy.columns]):
        classes = ", classes=each_members_classes" if policy.members else ", classes=your_models_classes"
    if policy.pool_by is not None:
        return _POOLING.format(file=_FILE, scores=scores, classes=classes)
    return _MODULE.format(
        file=_FILE,
        classes=classes,
        first=names[0],
        scores=scores,
        site=", site=sites" if policy.sites else "",
        comment="a row for each example" if policy.members else "your model's output, a row for each example",
    )


def _inputs(policy: Policy) -> str:
    """For the command."""
    files = [
        ("scores{}.npy" if source.top_k is None else "top_k{}.jsonl").format(
            f"_{number}" if policy.members else ""
        )
        for number, source in enumerate(policy._readout.sources, 1)
    ]
    return " ".join([*files, "--examples examples.csv"] if policy._readout.needed_columns else files)


def _offer_onnx(policy: Policy) -> None:
    """It is made on request and before the download, where a failed check can still be told."""
    if policy.pool_by is not None:
        st.caption("There is no ONNX model, as one would answer each row by itself and not pool them.")
        return
    try:
        check_is_ours(policy._readout)
        check_onnx_is_installed()
    except InputError as error:
        st.caption(plain(error))
        return
    made = st.session_state.get(_ONNX)
    if (made is None or made[0] is not policy) and st.button("Make an ONNX model"):
        with st.spinner("Exporting, and trying the model in onnxruntime"):
            st.session_state[_ONNX] = made = policy, policy.onnx_bytes()
    if made is not None and made[0] is policy:
        offer_file(f"Download {_ONNX}", _ONNX, made[1])


def _contents(policy: Policy, members: list[str], is_limited: bool) -> str:
    reading = "; ".join(
        f"{one.kind.title}, temperature {one.temperature:g}" for one in policy._readout.sources
    )
    held = "the threshold of each tier" if policy.tiers else _HELD[policy.rule]
    sentences = [f"One file holds the tree, {held}, the evidence, and how to read the scores: {reading}."]
    if policy.members:
        # A member may itself be an ensemble, and a saved ensemble has no runs as members.
        whose = (
            listed(members) if len(members) == len(policy.members) else f"its {len(policy.members)} models"
        )
        sentences.append(f"It averages the confidences of {whose}, and takes their scores in that order.")
    elif policy.columns is None:
        sentences.append(
            "Top-k lists don't tell the order of the model's columns, so name them when you load it."
        )
    else:
        nodes = ((column, policy.tree.lookup.identify(column)) for column in policy.columns)
        names = (column if node is None else policy.tree.names[node] for column, node in nodes)
        sentences.append(
            f"It takes {counted(len(policy.columns), 'column')}, in this order: {some_of(names, 3)}"
        )
        if not sentences[-1].endswith("…"):
            sentences[-1] += "."
    if policy.top_k:
        sentences.append(
            f"It keeps each row's top {policy.top_k} probabilities, as the calibration examples did."
        )
    if policy.sites:
        sentences.append(
            f"It holds the allowed classes for each {quoted(policy.allowed_by)}, so give each row's: "
            f"{some_of(policy.sites, 3)}."
        )
    elif policy._readout.allowed:
        sentences.append("It holds the allowed classes.")
    if policy.pool_by is not None:
        sentences.append(
            f"It gives one answer for each {quoted(policy.pool_by)}, so it needs a table with that column."
        )
    if is_limited:
        sentences.append(
            f"It keeps your limit on answers: {counted(len(policy.candidates), 'node')} and the root."
        )
    return " ".join(sentences)
