"""`hierviz monitor`: whether a policy's new answers look as they did at calibration."""

import json
from argparse import Namespace

from hierviz.cli.flags import new_scores
from hierviz.cli.terminal import progress_bar
from hierviz.deployment import load_policy, monitor
from hierviz.deployment.base import records_of


def run(options: Namespace) -> int:
    policy = load_policy(options.policy)
    with progress_bar("Monitoring") as progress:
        found = monitor(
            policy,
            **new_scores(options, len(policy.members), options.scores),
            by=options.by,
            min_shift=options.min_shift,
            progress=progress,
        )
    document = {
        "alarm": found.alarm,
        "report": str(found),
        "by": found.by,
        "min_shift": found.min_shift,
        "verdicts": records_of(found.verdicts),
        "shares": records_of(found.shares),
        "warnings": found.warnings,
    }
    print(json.dumps(document, indent=2) if options.json else found)
    return int(found.alarm)
