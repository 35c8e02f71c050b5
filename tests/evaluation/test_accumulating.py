import gc
import weakref

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz import Accumulator, InputError, InputWarning
from hierviz.comparison import rule_curve
from hierviz.core.parametrisations import PARAMETRISATIONS, Values
from hierviz.evaluation.pairing import counterparts
from hierviz.evaluation.rules import RULES
from hierviz.losses import LOSSES

CLASSES = ["owl", "cat", "jay", "dog"]


def outputs(tree, name="flat_softmax", rows=90):
    kind, generator = PARAMETRISATIONS[name], torch.Generator().manual_seed(0)
    classes = CLASSES if kind.is_flat() else ["bird", *CLASSES]
    labels = torch.randint(4, (rows,), generator=generator)
    scores = torch.randn(rows, len(classes), generator=generator)
    scores[torch.arange(rows), labels + len(classes) - 4] += 3
    if kind.takes is not Values.LOGITS:
        scores = scores.softmax(1)
    return scores, labels, {"parametrisation": name, "classes": classes}


def accumulated(tree, scores, labels, size=7, ids=None, **options):
    accumulator = Accumulator(tree, **options)
    for start in range(0, len(scores), size):
        batch = slice(start, start + size)
        accumulator.update(scores[batch], labels[batch], None if ids is None else ids[batch])
    return accumulator


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize("name", PARAMETRISATIONS)
@pytest.mark.parametrize("more", [{}, {"min_threshold": 0.3, "candidates": ["bird", "owl"], "unseen": True}])
def test_it_gives_what_evaluate_gives(animals, name, more):
    scores, labels, options = outputs(animals, name)
    found = accumulated(animals, scores, labels, **options, **more).compute()
    expected = hierviz.evaluate(animals, scores, labels, **options, **more)
    assert (found.summary(), found.warnings) == (expected.summary(), expected.warnings)
    assert np.array_equal(found.curve().thresholds, expected.curve().thresholds)


def test_it_answers_the_rules_that_it_was_asked_for(animals, tmp_path):
    scores, labels, options = outputs(animals)
    expected = hierviz.evaluate(animals, scores, labels, **options)
    found = accumulated(animals, scores, labels, rules=list(RULES), **options).compute()
    found.save(tmp_path / "run.hierviz")
    for rule in RULES:
        assert rule_curve(hierviz.load_evaluation(tmp_path / "run.hierviz"), rule).equals(
            rule_curve(expected, rule)
        )
        assert rule_curve(found.subset([5, 1, 80]), rule).equals(
            rule_curve(expected.subset([5, 1, 80]), rule)
        )
    with pytest.raises(InputError, match="only its fronts"):
        rule_curve(accumulated(animals, scores, labels, **options).compute(), "top_down")


def test_it_keeps_nothing_of_the_callers(animals):
    scores, labels, options = outputs(animals)
    accumulator, expected = (
        Accumulator(animals, **options),
        hierviz.evaluate(animals, scores, labels, **options),
    )
    batch = scores.clone().requires_grad_()
    accumulator.update(batch, labels)
    reference = weakref.ref(batch)
    labels.zero_()
    del batch
    gc.collect()
    assert reference() is None
    assert accumulator.compute().summary() == expected.summary()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s, y: (s.index_fill(0, torch.tensor([2]), torch.nan), y), "Row 92 .* NaN"),
        (lambda s, y: (s[:, :3], y), "3 columns, and the first had 4"),
        (lambda s, y: (s, y[1:]), "90 rows and 89 labels"),
        (lambda s, y: (s, y - 100), "positions among 4 classes"),
        (lambda s, y: (s, ["owl"] * 90), "integers, but .* text"),
        (lambda s, y: (s, y, range(90)), "with ids and some without"),
        (lambda s, y: (s, y, [0.5] * 90), "a text or a whole number"),
    ],
)
def test_a_bad_batch_changes_nothing(animals, change, message):
    scores, labels, options = outputs(animals)
    accumulator = accumulated(animals, scores, labels, **options)
    before = accumulator.compute().summary()
    with pytest.raises(InputError, match=message):
        accumulator.update(*change(scores, labels))
    accumulator.update(scores[:0], labels[:0])
    assert (len(accumulator), accumulator.compute().summary()) == (90, before)
    accumulator.reset()
    with pytest.raises(InputError, match="no examples yet"):
        accumulator.compute()


def test_ids_put_examples_in_order_and_leave_out_repeats(animals):
    scores, labels, options = outputs(animals)
    order = torch.cat([torch.arange(90).flip(0), torch.tensor([3, 4])])
    with pytest.warns(InputWarning, match="Left out 2 rows"):
        found = accumulated(animals, scores[order], labels[order], ids=order, **options).compute()
    assert found.ids == tuple(map(str, range(90)))
    assert (found.predict(0.5) == hierviz.evaluate(animals, scores, labels, **options).predict(0.5)).all()
    with pytest.raises(InputError, match="two different labels"):
        accumulated(animals, scores, labels, ids=torch.arange(90) % 7, **options).compute()


def test_it_warns_as_evaluate_does(animals):
    scores, labels, _ = outputs(animals)
    with pytest.warns(InputWarning) as caught:
        found = accumulated(animals, scores.softmax(1), labels, parametrisation="flat_softmax").compute()
    assert found.order_assumed
    assert any("sum to 1" in str(warning.message) for warning in caught)


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize("kind", LOSSES.values())
def test_it_reads_the_logits_and_targets_of_a_loss(animals, kind):
    classes = ["jay", "bird", "cat", "owl"]
    loss, generator = kind(animals, classes=classes), torch.Generator().manual_seed(0)
    theta, targets = torch.randn(40, loss.num_outputs, generator=generator), torch.arange(40) % 4
    accumulator = Accumulator.for_loss(animals, loss)
    accumulator.update(theta, targets)
    names = [classes[target] for target in targets]
    expected = hierviz.evaluate(
        animals, theta, names, parametrisation=loss.parametrisation, classes=loss.columns
    )
    assert accumulator.compute().summary() == expected.summary()


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_a_loss_with_no_class_list_leaves_the_order_assumed(animals):
    accumulator = Accumulator.for_loss(animals, hierviz.losses.PSSoftmax(animals))
    accumulator.update(torch.zeros(2, 6), [0, 1])
    assert accumulator.compute().order_assumed


def test_ids_that_come_with_the_labels_are_kept_and_must_be_in_order(animals):
    scores, labels, options = outputs(animals)
    table = pd.DataFrame({"id": [f"photo {row}" for row in range(90)], "label": labels.numpy()})
    accumulator = Accumulator(animals, **options)
    with pytest.raises(InputError, match="another order"):
        accumulator.update(scores, table[::-1], list(table["id"]))
    accumulator.update(scores, table)
    assert accumulator.compute().ids == tuple(table["id"])


@pytest.mark.parametrize("setting", [lambda: torch.autocast("cpu"), lambda: torch.device("meta")])
def test_the_loops_own_settings_change_nothing(animals, setting):
    scores, labels, options = outputs(animals)
    expected = accumulated(animals, scores.half(), labels, rules=list(RULES), **options).compute()
    with setting():
        found = accumulated(animals, scores.half(), labels, rules=list(RULES), **options).compute()
    assert found.summary() == expected.summary()
    assert all(rule_curve(found, rule).equals(rule_curve(expected, rule)) for rule in RULES)


def with_some_ignored(scores, labels, ignore_index):
    """The first and the third batch of seven are ignored whole."""
    ignored = (torch.arange(90) % 4 == 1) | (labels == ignore_index)
    ignored[:7] = ignored[14:21] = True
    return (
        scores.masked_fill(ignored[:, None], torch.nan),
        labels.masked_fill(ignored, ignore_index),
        ~ignored,
    )


@pytest.mark.parametrize("ignore_index", [-100, 0, 255])
@pytest.mark.parametrize("with_ids", [False, True])
def test_ignored_rows_are_no_examples_and_keep_their_numbers(animals, ignore_index, with_ids):
    scores, labels, options = outputs(animals)
    spoilt, marked, counts = with_some_ignored(scores, labels, ignore_index)
    order = torch.arange(90).flip(0) if with_ids else torch.arange(90)
    more = {"ids": order if with_ids else None, "rules": list(RULES), "ignore_index": ignore_index}
    accumulator = accumulated(animals, spoilt[order], marked[order], **more, **options)
    found, whole = accumulator.compute(), hierviz.evaluate(animals, scores, labels, **options)
    expected = whole.subset(counts)
    assert (len(accumulator), found.summary(), found.warnings) == (counts.sum(), expected.summary(), [])
    assert (found.rows.tolist(), found.row_count) == (expected.rows.tolist(), 90)
    assert counterparts(found, whole).tolist() == expected.rows.tolist()
    assert all(rule_curve(found, rule).equals(rule_curve(expected, rule)) for rule in RULES)


def test_a_missing_label_is_not_taken_for_an_ignored_zero(animals):
    scores, _, options = outputs(animals, rows=3)
    with pytest.warns(InputWarning, match="1 row with no label: 'row 1'"):
        assert len(accumulated(animals, scores, [0, None, 2], ignore_index=0, **options).compute()) == 1


def test_ignoring_is_asked_for_or_comes_with_the_loss(animals):
    scores, labels, options = outputs(animals)
    spoilt, marked, counts = with_some_ignored(scores, labels, -100)
    with pytest.raises(InputError, match="give ignore_index=-100"):
        accumulated(animals, scores, marked, **options)
    with pytest.raises(InputError, match="not all ignored"):
        accumulated(animals, spoilt[:7], marked[:7], ignore_index=-100, **options).compute()
    accumulator = Accumulator.for_loss(animals, hierviz.losses.HXE(animals, classes=CLASSES))
    accumulator.update(spoilt, marked)
    assert len(accumulator.compute()) == counts.sum()


def test_each_step_of_a_sequence_is_an_example_however_it_is_padded(animals):
    scores, labels, options = outputs(animals)
    spoilt, marked, counts = with_some_ignored(scores, labels, -100)
    sequences, tags = spoilt.view(15, 6, 4), marked.view(15, 6)
    accumulator = Accumulator(animals, ignore_index=-100, **options)
    accumulator.update(sequences[8:].numpy(), tags[8:].numpy(), range(8, 15))
    pad = torch.nn.functional.pad
    accumulator.update(pad(sequences[:10], (0, 0, 2, 0)), pad(tags[:10], (2, 0), value=-100), range(10))
    with pytest.warns(InputWarning, match="Left out 2 sequences"):
        found = accumulator.compute()
    expected = hierviz.evaluate(animals, scores[counts], labels[counts], **options)
    assert (found.summary(), found.row_count) == (expected.summary(), len(expected))
    assert found.predict(0.5).tolist() == expected.predict(0.5).tolist()
    assert found.ids[:5] == ("1:0", "1:1", "1:2", "1:3", "2:0")

    for batch, message in (
        ((sequences.movedim(2, 1), tags), r"movedim\(1, -1\)"),
        ((sequences, tags, range(90)), "15 sequences and 90 ids"),
        ((scores, labels, range(90)), "some of single rows"),
    ):
        with pytest.raises(InputError, match=message):
            accumulator.update(*batch)
    accumulator.update(sequences[:1], tags[:1], [14])
    with pytest.raises(InputError, match="'14' came with two different labels"):
        accumulator.compute()
