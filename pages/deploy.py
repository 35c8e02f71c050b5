"""From a target such as "95% correct" to thresholds with a guarantee, and their policy."""

import streamlit as st

from hierviz.deployment import CostedDeployment, TieredDeployment
from hierviz.ui.deploy.calibration import show_calibration
from hierviz.ui.deploy.export import show_export
from hierviz.ui.deploy.field import lead_from_unlabelled, show_field
from hierviz.ui.deploy.gains import show_gains
from hierviz.ui.deploy.goal import choose_goal
from hierviz.ui.deploy.promise import finding, show_promise
from hierviz.ui.deploy.threshold import show_trade_off
from hierviz.ui.deploy.tiers import show_tiers
from hierviz.ui.deploy.value import show_value
from hierviz.ui.deploy.wishes import ALL, ANSWERED
from hierviz.ui.headings import show_question
from hierviz.ui.messages import showing_errors
from hierviz.ui.selection import select_runs, show_warnings_of
from hierviz.ui.shell import current_project

folder = current_project()
answer = show_question("Which threshold can I promise?")
if lack := lead_from_unlabelled(folder):
    answer(lack)
selection = select_runs(folder, offers_rule=False)

goal = choose_goal(selection)
with st.container():
    parts = goal.parts_of(goal.run)
    deployment = show_promise(goal)
    show_warnings_of(goal.run)
answer(finding(goal, deployment))

if isinstance(deployment, TieredDeployment):
    show_tiers(goal, deployment)
elif isinstance(deployment, CostedDeployment):
    show_value(goal, deployment)
elif deployment is not None or goal.wish.kind in (ANSWERED, ALL):
    show_trade_off(goal, deployment)
if deployment is not None:
    if not isinstance(deployment, CostedDeployment):
        show_gains(goal)
    with showing_errors():
        if in_field := show_field(goal, show_export(goal, deployment)):
            answer(in_field)
show_calibration(goal, parts, deployment)
