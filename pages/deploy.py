"""From a target such as "95% correct" to a threshold with a guarantee, and its policy."""

from hierviz.ui.charts import chart_columns
from hierviz.ui.deploy import promise
from hierviz.ui.deploy.calibration import show_calibration
from hierviz.ui.deploy.export import show_export
from hierviz.ui.deploy.goal import choose_goal
from hierviz.ui.messages import showing_errors
from hierviz.ui.selection import select_runs
from hierviz.ui.shell import current_project

selection = select_runs(current_project())

goal = choose_goal(selection)
parts = goal.parts_of(goal.run)
deployment = promise.show_promise(goal, parts)
selection.show_warnings()

costs, answers = chart_columns("promise", [5, 3])
with costs:
    promise.show_costs(goal)
if deployment is not None:
    with answers:
        promise.show_answers(goal, deployment)
    with showing_errors():
        show_export(goal, deployment)
show_calibration(goal, parts, None if deployment is None else deployment.threshold)
