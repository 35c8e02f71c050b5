"""Small runs on the `animals` tree, and the traces that Plotly has of one."""

import numpy as np

import hierviz

CLASSES = ["cat", "dog", "owl", "jay"]


def evaluated(tree, seed, examples=200, classes=CLASSES, parametrisation="flat_softmax"):
    labels, width = np.arange(examples) % 4, len(classes or CLASSES)
    logits = np.random.default_rng(seed).normal(size=(examples, width)) + np.eye(width)[labels]
    labels = [CLASSES[label] for label in labels]
    return hierviz.evaluate(tree, logits, labels, parametrisation=parametrisation, classes=classes)


def answered(tree, evaluation, threshold):
    """Its answers at one threshold, as a rival would give them."""
    labels = np.resize(CLASSES, len(evaluation))
    return hierviz.evaluate_answers(tree, evaluation.predict(threshold), labels, classes=CLASSES)


def drawn(figure, name, axis="y"):
    return [trace for trace in figure.data if trace.name == name and trace.yaxis == axis]
