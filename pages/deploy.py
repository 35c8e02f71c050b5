"""From a target such as "95% correct" to a threshold with a guarantee, and its policy."""

from hierviz.ui.charts import chart_columns
from hierviz.ui.deploy import promise
from hierviz.ui.deploy.calibration import show_calibration
from hierviz.ui.deploy.export import show_export
from hierviz.ui.deploy.plan import choose_plan
from hierviz.ui.messages import showing_errors
from hierviz.ui.selection import select_runs
from hierviz.ui.shell import current_project

selection = select_runs(current_project())

plan = choose_plan(selection)
parts = plan.parts_of(plan.run)
deployment = promise.show_promise(plan, parts)
selection.show_warnings()

costs, answers = chart_columns("promise", [5, 3])
with costs:
    promise.show_costs(plan)
if deployment is not None:
    with answers:
        promise.show_answers(plan, deployment)
    with showing_errors():
        show_export(plan, deployment)
show_calibration(plan, parts, None if deployment is None else deployment.threshold)
