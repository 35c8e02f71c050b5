from threading import Event

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hierviz import InputError, InputWarning, Project
from hierviz.core.devices import available_devices
from hierviz.losses import LOSSES
from hierviz.project.demo import write_demo
from hierviz.project.locations import shipped_demo
from hierviz.training import Recipe, add_features, train
from hierviz.training.examples import training_set
from hierviz.training.fitting import fit_head
from hierviz.training.runs import Training, histories, starting_recipe
from hierviz.ui.train.training_job import start_job


def runs_of(project):
    return project._folder.manifest().runs


def examples_of(project):
    return training_set(project._folder, project._folder.manifest(), "train")


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_learns_and_becomes_a_run(trainable, clusters, loss):
    (run,) = train(trainable, Recipe(loss, batch_size=16, epochs=5))
    assert run.is_new
    assert trainable.runs == {run.name: run.title}
    assert len(run.losses) == 5
    assert run.losses[-1] < run.losses[0]
    evaluation = trainable.evaluate(run.name)
    assert (len(evaluation), evaluation.order_assumed, evaluation.warnings) == (40, False, [])
    assert evaluation.predict(0).tolist() == clusters(1, 40)[1]


def test_the_fit_is_adamw_on_standardised_features(trainable):
    examples = examples_of(trainable).take(torch.arange(9))
    head = fit_head(examples, Recipe(epochs=6, learning_rate=0.02, weight_decay=0.5), "cpu")

    features = examples.features.double()
    inputs = (features - features.mean(0)) / features.std(0, correction=0) * (128 / 4) ** 0.5
    weight, bias = (torch.zeros(shape, dtype=torch.float64, requires_grad=True) for shape in ((4, 4), 4))
    optimiser = torch.optim.AdamW(
        [{"params": weight}, {"params": bias, "lr": 0.2, "weight_decay": 0}], lr=0.02, weight_decay=0.5
    )
    schedule, losses = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 6), []
    for _ in range(6):
        optimiser.zero_grad()
        losses.append(torch.nn.functional.cross_entropy(inputs @ weight.T + bias, examples.targets))
        losses[-1].backward()
        optimiser.step()
        schedule.step()
    assert head.losses == pytest.approx([loss.item() for loss in losses], abs=1e-4)
    found = features @ head.weight.double().T + head.bias
    torch.testing.assert_close(found, inputs @ weight.T + bias, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    "device", ["cpu", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "mps"))]
)
@pytest.mark.parametrize("recipe", [Recipe("hxe"), Recipe("deep_rtc", cut_probability=0.5)], ids=str)
def test_the_seed_alone_decides_the_head(trainable, recipe, device):
    if device not in available_devices():
        pytest.skip(f"no {device} device")
    examples, recipe, weights = examples_of(trainable), recipe.changed(batch_size=16, epochs=2), []
    for elsewhere, seed in enumerate((3, 3, 4)):
        state = torch.manual_seed(elsewhere).get_state()
        weights.append(fit_head(examples, recipe.changed(seed=seed), device).weight)
        assert torch.equal(torch.get_rng_state(), state)
    assert torch.equal(weights[0], weights[1])
    assert not torch.equal(weights[0], weights[2])


def test_a_group_is_the_seeds_of_one_setting(trainable):
    margin = Recipe("soft_max_margin", epochs=1)
    train(trainable, margin.sweep(alpha=[0, 5, 5.0], seeds=[0, 1]))
    train(trainable, [margin.changed(seed=2), margin.changed(epochs=2, seed=2)])
    train(trainable, Recipe(epochs=1).sweep(learning_rate=[0.1, 0.2]))
    assert [(run.group, run.seed) for run in runs_of(trainable).values()] == [
        *(("Soft-max-margin, α = 0", seed) for seed in (0, 1)),
        *(("Soft-max-margin, α = 5", seed) for seed in (0, 1, 2)),
        ("Soft-max-margin, α = 5, epochs = 2", 2),
        ("Flat softmax, learning rate = 0.1", 0),
        ("Flat softmax, learning rate = 0.2", 0),
    ]
    assert trainable.runs["soft-max-margin-alpha-0-seed-1"] == "Soft-max-margin, α = 0, seed 1"


def test_a_title_says_that_the_training_differs_from_that_of_the_first_head(trainable):
    train(trainable, Recipe("soft_max_margin", alpha=5, epochs=2))
    (run,) = train(trainable, Recipe("soft_max_margin", alpha=0, epochs=1))
    assert runs_of(trainable)[run.name].group == "Soft-max-margin, α = 0, epochs = 1"


def test_a_stopped_sweep_keeps_its_heads_and_goes_on(trainable):
    def interrupt(done, total):
        if len(trainable.runs) == 1:
            raise KeyboardInterrupt

    recipes = Recipe(epochs=2).sweep(seeds=[0, 1, 2])
    with pytest.raises(KeyboardInterrupt):
        train(trainable, recipes, progress=interrupt)
    assert len(list(trainable.folder.rglob("*.safetensors"))) == len(trainable.runs) == 1
    calls = []
    runs = train(trainable, recipes, progress=lambda *call: calls.append(call))
    assert [(run.is_new, len(run.losses)) for run in runs] == [(False, 2), (True, 2), (True, 2)]
    assert calls == [(1, 3), (2, 3), (2, 3), (3, 3)]


def test_changed_features_are_trained_anew_and_apart(trainable):
    train(trainable, Recipe(epochs=1))
    path = trainable.folder / trainable._folder.manifest().splits["train"].features
    np.save(path, np.load(path) * 2)
    (run,) = train(trainable, Recipe(epochs=1))
    assert (run.is_new, runs_of(trainable)[run.name].group) == (True, "Flat softmax (2)")


def test_a_head_is_a_linear_layer_and_goes_with_its_run(trainable, clusters):
    first, second = train(trainable, Recipe().sweep(seeds=[0, 1]))
    tensors = load_file(trainable.folder / runs_of(trainable)[first.name].head)
    features = torch.from_numpy(clusters(2)[0])
    best = torch.nn.functional.linear(features, tensors["weight"], tensors["bias"]).argmax(1)
    assert [examples_of(trainable).classes[column] for column in best] == clusters(2)[1]
    trainable.remove_run(first.name)
    assert len(list(trainable.folder.rglob("*.safetensors"))) == 1
    assert trainable.evaluate(second.name).summary()["leaf_accuracy"] == 1


def test_coarse_labels_train_and_labels_outside_the_classes_do_not(tmp_path, animals, clusters):
    project, (features, labels) = Project(tmp_path / "p"), clusters(0)
    labels[0] = "bird"
    add_features(
        project, {"train": features}, {"train": labels}, hierarchy=animals, classes=["jay", "owl", "cat"]
    )
    examples = examples_of(project)
    assert examples.classes == ("jay", "owl", "cat", "bird")
    assert [examples.classes[target] for target in examples.targets] == [x for x in labels if x != "dog"]
    assert torch.equal(examples.features, torch.from_numpy(features[np.array(labels) != "dog"]))
    with pytest.warns(InputWarning) as caught:
        train(project, Recipe("ps_softmax"))
    assert ["20 examples outside" in str(caught[0].message), "flatters" in str(caught[1].message)] == [
        True
    ] * 2


def test_a_job_runs_in_the_background_and_can_be_stopped(trainable):
    def job_for(*recipes):
        return start_job(trainable.folder, Training(trainable._folder, recipes))

    job = job_for(Recipe(epochs=1), Recipe(epochs=10**9))
    while not ((job.status.finished and job.status.step) or job.outcome.done()):
        Event().wait(0.01)
    try:
        with pytest.raises(InputError, match="being trained"):
            job_for(Recipe())
    finally:
        job.stop()
    job.outcome.result(60)
    assert [run.name for run in job.status.finished] == list(trainable.runs)
    assert len(trainable.runs) == 1
    with pytest.raises(InputError, match="became inf"):
        job_for(Recipe("soft_max_margin", alpha=3e38)).outcome.result(60)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda project: Recipe("margin"), "Choose from: flat_softmax"),
        (lambda project: Recipe("ps_softmax", alpha=1), "no hyper-parameter 'alpha'"),
        (lambda project: Recipe(epochs=2.5), "whole number"),
        (lambda project: Recipe(seed=-1), "seed is"),
        (lambda project: Recipe(learning_rate=1, weight_decay=2), "wipe out"),
        (lambda project: Recipe().sweep(epochs=3), "Give a list"),
        (lambda project: train(project, "hxe"), "Give one or more recipes"),
        (lambda project: train(str(project.folder), Recipe()), "Give a project"),
        (lambda project: train(project, Recipe(), "val"), "no split 'val'"),
        (lambda project: train(Project(shipped_demo()), Recipe()), "hierviz demo"),
    ],
)
def test_misuse_is_explained(trainable, misuse, words):
    with pytest.raises(InputError, match=words):
        misuse(trainable)
    assert trainable.runs == {}


def test_the_demo_has_every_loss_as_it_would_be_trained_today():
    demo = Project(shipped_demo())
    manifest = demo._folder.manifest()
    heads = [run for name, run in manifest.runs.items() if name != "ensemble"]
    assert [run.loss for run in heads] == list(LOSSES)
    assert len({run.group for run in heads}) == 9
    examples = examples_of(demo)
    assert {kept.examples_digest for kept in histories(demo._folder, manifest).values()} == {examples.digest}
    head = fit_head(examples, starting_recipe(manifest.runs, "flat_softmax"), "cpu")
    shipped = load_file(demo.folder / manifest.runs["flat-softmax"].head)
    torch.testing.assert_close(shipped["weight"].float(), head.weight, atol=2e-3, rtol=0)


def test_a_written_demo_is_not_trained_again_though_two_runs_are_plain_scores(tmp_path):
    write_demo(tmp_path)
    demo = Project(tmp_path)
    runs = train(demo, [starting_recipe(runs_of(demo), loss) for loss in LOSSES])
    assert [(run.name, run.is_new) for run in runs] == [
        (name, False) for name in Project(shipped_demo()).runs if name != "ensemble"
    ]
