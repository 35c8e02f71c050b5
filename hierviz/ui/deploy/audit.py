"""The audit sheet, to download and to bring back."""

import streamlit as st

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.memo import Memo
from hierviz.deployment import AuditSheet, Policy
from hierviz.deployment.auditing.drawing import sheet_of
from hierviz.deployment.auditing.verdicts import audit_of
from hierviz.deployment.monitoring.counting import Answered
from hierviz.ui import controls
from hierviz.ui.data.files import staged
from hierviz.ui.downloads import offer_csv, offer_file
from hierviz.ui.headings import bold
from hierviz.ui.messages import plain, show_warnings, showing_errors

_LEVEL, _MOST_SENTENCES = 0.95, 8


def offer_sheet(policy: Policy, answers: list[Answered], split: str, memo: Memo) -> None:
    st.markdown("**Audit.** Only labels test the promise itself. Label a random sample of these answers.")
    with showing_errors():
        row = st.container(horizontal=True, vertical_alignment="bottom")
        with row:
            about = "For each tier or branch. With 0, enough to test the promise."
            size = controls.number(
                "Rows, or 0 for enough", "audit.size", 0, 0, 10**6, step=50, width=190, help=about
            )
            about = "With one seed, a larger sample begins with the smaller one."
            seed = controls.number("Seed of the sample", "audit.seed", 0, 0, 2**31 - 1, width=170, help=about)
        sheet = memo.get(
            AuditSheet,
            (answers[0], size, seed),
            lambda: sheet_of(policy, answers, size or None, seed, _LEVEL),
        )
        name = f"audit-{split}.csv"
        with row:
            offer_file(plain(f"Download {name}"), name, sheet.csv_bytes())
        st.caption(_listed(plain(sheet._headline()), sheet._sentences))
        show_warnings(sheet.warnings)


def take_sheet(policy: Policy, hierarchy: Hierarchy) -> None:
    uploads = st.file_uploader(
        "A filled-in audit sheet",
        accept_multiple_files=True,
        key="audit sheets",
        help="As CSV or .xlsx, for this very policy. If you drew a larger one to add labels, give both.",
    )
    if not uploads:
        return
    with showing_errors():
        audit = audit_of(policy, list(map(staged, uploads)), _LEVEL, hierarchy)
        box = st.error if audit.broken else st.success if audit._holds else st.info
        box(_listed(bold(audit._headline()), audit._sentences))
        show_warnings(audit.warnings)
        offer_csv("Download the verdicts", "verdicts.csv", audit.table)


def _listed(headline: str, sentences: list[str]) -> str:
    lines = [plain(sentence) for sentence in sentences[:_MOST_SENTENCES]]
    if len(sentences) > _MOST_SENTENCES:
        lines.append(f"And {len(sentences) - _MOST_SENTENCES:,} more.")
    return "\n".join([headline, *(f"- {line}" for line in lines)])
