import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.svm import LinearSVC

import hierviz
from tests.frameworks.cases import CLASSES, TREE, outputs

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def split(classes=CLASSES):
    features, positions = (tensor.double().numpy() for tensor in outputs(300))
    labels = np.array(CLASSES)[positions.astype(int)]
    kept = np.isin(labels, classes)
    return *np.split(features[kept], [80]), *np.split(labels[kept], [80])


@pytest.mark.parametrize("classes", [CLASSES, ["owl", "jay", "dog"]])
@pytest.mark.parametrize(
    ("model", "method", "parametrisation"),
    [
        (LogisticRegression(), "predict_proba", "leaf_probabilities"),
        (LogisticRegression(), "decision_function", "flat_softmax"),
        (LinearSVC(random_state=0), "decision_function", "flat_softmax"),
        (
            RandomForestClassifier(9, min_samples_leaf=5, random_state=0),
            "predict_proba",
            "leaf_probabilities",
        ),
    ],
)
def test_leaf_accuracy_is_the_classifiers_accuracy(classes, model, method, parametrisation):
    train_x, x, train_y, y = split(classes)
    model.fit(train_x, train_y)
    ev = hierviz.evaluate(
        TREE, getattr(model, method)(x), y, parametrisation=parametrisation, classes=model.classes_
    )
    assert 0.5 < accuracy_score(y, model.predict(x)) < 1
    assert ev.summary()["leaf_accuracy"] == pytest.approx(accuracy_score(y, model.predict(x)))


def test_a_logistic_regressions_two_outputs_give_one_curve():
    train_x, x, train_y, y = split()
    model = LogisticRegression().fit(train_x, train_y)
    accumulator = hierviz.Accumulator(TREE, parametrisation="flat_softmax", classes=model.classes_)
    for rows in np.array_split(np.arange(len(x)), 3):
        accumulator.update(model.decision_function(x[rows]), y[rows])
    ev = hierviz.evaluate(
        TREE, model.predict_proba(x), y, parametrisation="leaf_probabilities", classes=model.classes_
    )
    assert accumulator.compute().summary() == pytest.approx(ev.summary())
