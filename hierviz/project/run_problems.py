"""What can be wrong with a run's entry in hierviz.toml, before any file is read."""

from collections.abc import Container, Mapping

from hierviz.comparison.checkpoints import LARGEST_STEP
from hierviz.errors import quoted
from hierviz.project.manifest import Run


def problem_with(
    name: str, runs: Mapping[str, Run], splits: Container[str], listed: Container[str]
) -> str | None:
    """The end of a sentence about the run. `listed` has the names of broken runs too."""
    run = runs[name]
    if run.step is not None and not 0 <= run.step <= LARGEST_STEP:
        return f"has the step {quoted(run.step)}. Give a whole number, 0 or more, such as the epoch."
    if run.allowed in ("", [], {}):
        return "has no list in `allowed`. Give one, or leave it out."
    if run.allowed_by is not None and run.allowed is None:
        return f"allows classes by {quoted(run.allowed_by)}, but has no lists. Give them as `allowed`."
    if run.members:
        return _with_own_source(run) or _with_members(name, runs, listed)
    if not run.parametrisation:
        return "lacks `parametrisation`."
    if not run.scores and not run.fronts and run.head is None:
        return 'has no scores. Add a line such as `scores = { test = "logits.npy" }`.'
    if unknown := [split for split in (*run.scores, *run.fronts) if split not in splits]:
        return (
            f"has scores for the split {quoted(unknown[0])}, which has no entry. Add [splits.{unknown[0]}]."
        )
    if run.fronts and run.masks_or_pools:
        return (
            "has only its fronts, as a saved run does, and allowed classes and pooling need the scores. Add "
            "its scores as a run."
        )
    return None


def _with_own_source(run: Run) -> str | None:
    own = [
        key
        for key in ("scores", "fronts", "head", "parametrisation", "classes", "order")
        if getattr(run, key)
    ]
    if run.temperature != 1:
        own.append("temperature")
    return (
        f"is made of other runs, and so has no `{own[0]}` of its own. Set that on a member." if own else None
    )


def _with_members(name: str, runs: Mapping[str, Run], listed: Container[str]) -> str | None:
    members = runs[name].members
    for member in members:
        if member not in runs:
            if member in listed:
                return f"has the member {quoted(member)}, which is broken. Correct that run first."
            others = ", ".join(other for other in runs if other != name) or "none"
            return f"has the member {quoted(member)}, which is no run. Choose from: {others}."
        if members.count(member) > 1:
            return f"has the member {quoted(member)} twice. Name each once."
        if runs[member].fronts and runs[member].is_only_saved:
            return (
                f"has the member {quoted(member)}, which has only its fronts, as a saved run does. Add its "
                "scores as a run."
            )
    if name in _within(name, runs):
        return "is a member of itself, or of one of its members. Take one of them out."
    return None


def _within(name: str, runs: Mapping[str, Run]) -> set[str]:
    """The run's members, and theirs."""
    found: set[str] = set()
    waiting = list(runs[name].members)
    while waiting:
        if (member := waiting.pop()) in runs and member not in found:
            found.add(member)
            waiting += runs[member].members
    return found
