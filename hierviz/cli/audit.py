"""`hierviz audit`: draws a sheet to label, or reads one back."""

import json
import sys
from argparse import Namespace

from hierviz.cli.flags import HIERARCHY_SETTINGS, as_stated, hierarchy_settings, new_scores, refuse_flags
from hierviz.cli.terminal import progress_bar
from hierviz.deployment import Policy, draw_audit, load_policy, read_audit
from hierviz.deployment.auditing.drawing import check_new_sheet
from hierviz.deployment.base import records_of
from hierviz.errors import InputError
from hierviz.io.hierarchies import load_hierarchy

_FOR_DRAWING = (
    "output",
    "size",
    "seed",
    "examples",
    "classes",
    "labels_as",
    "device",
    "read_scores",
    "read_examples",
    "read_classes",
)
_FOR_READING = ("hierarchy", *HIERARCHY_SETTINGS, "read_sheet", "read_hierarchy", "read_names")


def run(options: Namespace) -> int:
    if bool(options.scores) == bool(options.sheet):
        raise InputError("Give either SCORES, to draw a sheet, or --sheet, to read one that is filled in.")
    bare = ["audit", "POLICY"]
    if options.sheet:
        refuse_flags(options, bare, _FOR_DRAWING, "is for drawing a sheet. Leave it out with --sheet.")
        return _read(load_policy(options.policy), options)
    refuse_flags(options, bare, _FOR_READING, "is for reading a sheet back, with --sheet.")
    _draw(load_policy(options.policy), options)
    return 0


def _draw(policy: Policy, options: Namespace) -> None:
    if options.output is not None:
        check_new_sheet(options.output)
    elif options.json:
        raise InputError("With --json, the sheet needs a file of its own. Give --output too.")
    settings = {"size": options.size, "seed": options.seed, "confidence_level": options.confidence_level}
    with progress_bar("Drawing") as progress:
        sheet = draw_audit(
            policy, **new_scores(options, len(policy.members), options.scores), **settings, progress=progress
        )
    if options.output is None:
        sys.stdout.buffer.write(sheet.csv_bytes())
        print(sheet, file=sys.stderr)
        return
    sheet.save(options.output)
    document = {"report": str(sheet), "plan": records_of(sheet.plan), "warnings": sheet.warnings}
    print(json.dumps(document, indent=2) if options.json else sheet)


def _read(policy: Policy, options: Namespace) -> int:
    settings = hierarchy_settings(options)
    audit = read_audit(
        policy,
        [as_stated(options, "sheet", sheet) for sheet in options.sheet],
        confidence_level=options.confidence_level,
        hierarchy=None if settings is None else load_hierarchy(**settings),
    )
    document = {
        "broken": audit.broken,
        "report": str(audit),
        "confidence_level": audit.confidence_level,
        "table": records_of(audit.table),
        "warnings": audit.warnings,
    }
    print(json.dumps(document, indent=2) if options.json else audit)
    return int(audit.broken)
