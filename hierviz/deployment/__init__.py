"""From a target such as "95% correct" to a threshold with a guarantee, and a policy that applies it.

Start with `partition` and `deploy`. A function that gives a deployment, or checks one, also issues whatever
is in its result's `warnings` as an `InputWarning`.
"""

from hierviz.core.costs import Costs
from hierviz.deployment.auditing.drawing import AuditSheet, draw_audit
from hierviz.deployment.auditing.verdicts import Audit, read_audit
from hierviz.deployment.comparing import gains
from hierviz.deployment.costing import CostedDeployment, deploy_for_costs
from hierviz.deployment.deploying import deploy, target_costs
from hierviz.deployment.monitoring.checking import monitor
from hierviz.deployment.monitoring.result import Monitoring
from hierviz.deployment.partitioning import Partition, partition
from hierviz.deployment.policy import Policy, load_policy
from hierviz.deployment.predicting import predict_batches
from hierviz.deployment.reliability import Reliability, reliability_at, reliability_by_depth
from hierviz.deployment.single import Deployment
from hierviz.deployment.targets import Target
from hierviz.deployment.temperature import fit_temperature
from hierviz.deployment.tiered import TieredDeployment

__all__ = [
    "Audit",
    "AuditSheet",
    "CostedDeployment",
    "Costs",
    "Deployment",
    "Monitoring",
    "Partition",
    "Policy",
    "Reliability",
    "Target",
    "TieredDeployment",
    "deploy",
    "deploy_for_costs",
    "draw_audit",
    "fit_temperature",
    "gains",
    "load_policy",
    "monitor",
    "partition",
    "predict_batches",
    "read_audit",
    "reliability_at",
    "reliability_by_depth",
    "target_costs",
]
