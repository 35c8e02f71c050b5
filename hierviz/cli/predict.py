"""`hierviz predict`: a policy's answers for some scores."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hierviz.cli.flags import new_scores
from hierviz.cli.terminal import progress_bar
from hierviz.deployment import load_policy, predict_batches
from hierviz.errors import InputError
from hierviz.io.output import WRITERS, check_not_an_input, replacing, write_csv


def run(options: Namespace) -> None:
    policy = load_policy(options.policy)
    files = [options.scores, *options.others]
    with progress_bar("Predicting") as progress:
        batches = predict_batches(
            policy,
            **new_scores(options, len(policy.members), files),
            progress=progress,
            ranks=options.ranks,
            review=options.review,
            keep=options.keep,
        )
        if options.output is None:
            write_csv(batches, sys.stdout.buffer)
            return
        if (write := WRITERS.get(Path(options.output).suffix.lower())) is None:
            raise InputError(
                f"The output is {options.output}. Give a name that ends in {' or '.join(WRITERS)}."
            )
        check_not_an_input(options.output, [options.policy, *files, options.classes, options.examples])
        with _tidy_if_terminated(), replacing(options.output) as file:
            write(batches, file)
    print(f"Wrote the answers to {options.output}.", file=sys.stderr)


@contextmanager
def _tidy_if_terminated() -> Iterator[None]:
    """Python would otherwise die at once, and leave the draft behind where that has a name."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
