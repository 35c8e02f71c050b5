"""From a target such as "95% correct" to a threshold with a guarantee, and its policy."""

import streamlit as st

from hierviz.ui.charts import chart_columns
from hierviz.ui.deploy import promise
from hierviz.ui.deploy.calibration import show_calibration
from hierviz.ui.deploy.export import show_export
from hierviz.ui.deploy.goal import choose_goal
from hierviz.ui.headings import show_question
from hierviz.ui.messages import showing_errors
from hierviz.ui.selection import select_runs, show_warnings_of
from hierviz.ui.shell import current_project

folder = current_project()
answer = show_question("Which threshold can I promise?")
selection = select_runs(folder)

goal = choose_goal(selection)
with st.container():
    parts = goal.parts_of(goal.run)
    deployment = promise.show_promise(goal, parts)
    show_warnings_of(goal.run)
answer(promise.finding(goal, deployment))

costs, answers = chart_columns("promise", [5, 3])
with costs:
    promise.show_costs(goal)
if deployment is not None:
    with answers:
        promise.show_answers(goal, deployment)
    with showing_errors():
        show_export(goal, deployment)
show_calibration(goal, parts, None if deployment is None else deployment.threshold)
