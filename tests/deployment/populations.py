"""Made-up models over three genera of two species each, whose truth is known."""

import numpy as np

import hierviz
from hierviz.deployment import partition

SPECIES = ["barn", "snowy", "raven", "rook", "lion", "lynx"]
GENERA = ["owl", "crow", "cat"]
TREE = hierviz.Hierarchy.from_edges(
    [("animal", genus) for genus in GENERA] + [(GENERA[i // 2], name) for i, name in enumerate(SPECIES)]
)


def population(seed=0, size=4000, *, steps=2**16, noise=0.0, flat=None, shares=None):
    """Probabilities and labels. They are calibrated, but for `noise` among the surest or `flat` chances.

    `flat` is the chance that the species is right and that its genus is, whatever the confidence.
    Probabilities are fractions of a power of two, so that their sums are exact. Few `steps` give many ties.
    """
    random, rows = np.random.default_rng(seed), np.arange(size)
    top = random.choice(6, size, p=shares)
    species = random.integers(steps // 2 + 1, steps + 1, size)
    genus = random.integers(species, steps + 1) / steps
    species = species / steps
    probabilities = np.repeat((1 - genus[:, None]) / 4, 6, axis=1)
    probabilities[rows, top], probabilities[rows, top ^ 1] = species, genus - species

    luck, (right, near) = random.random(size), flat or (species, genus)
    labels = np.where(luck < right, top, np.where(luck < near, top ^ 1, (top + 2) % 6))
    labels = np.where((species > 0.99) & (random.random(size) < noise), (top + 4) % 6, labels)
    return probabilities.astype(np.float32), labels


def evaluated(probabilities, labels, **options):
    options = {"parametrisation": "leaf_probabilities", "classes": SPECIES, **options}
    return hierviz.evaluate(TREE, probabilities, labels, **options)


def drawn(probabilities, labels, draws, size, evaluate=evaluated):
    """Partitions that calibrate on independent draws. The whole population is held out, as the truth."""
    everyone = evaluate(probabilities, labels)
    rows = np.random.default_rng(1).integers(len(labels), size=draws * size)
    pool = evaluate(probabilities[rows], labels[rows])
    for draw in range(draws):
        yield partition(pool.subset(np.arange(size) + draw * size), everyone, seed=draw)
