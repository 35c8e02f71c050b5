import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import Project

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def upload(app, key, *paths):
    given = [(path.name, path.read_bytes(), "application/octet-stream") for path in paths]
    app.file_uploader(key=f"{key} upload").set_value(given if key == "scores" else given[0]).run()


def type_in(app, key, way, text):
    app.button_group(key=f"{key} way").set_value(way).run()
    (app.text_area(key=f"{key} text") if way == "Paste" else app.text_input(key=f"{key} path")).input(
        text
    ).run()


def test_a_new_project_from_a_pasted_hierarchy_and_uploads(open_page, project, files, data_folder, labelled):
    expected = project.evaluate("logits").summary()
    app = open_page("data")
    labelled(app.button_group, "Add to").set_value("A new project").run()
    type_in(app, "hierarchy", "Paste", (files / "hierarchy.txt").read_text("utf-8"))
    assert any("19 nodes, 12 leaves" in text.value for text in app.markdown)
    for key, name in (("scores", "logits.npy"), ("classes", "classes.txt"), ("labels", "labels.csv")):
        upload(app, key, files / name)
        (files / name).unlink()
    assert not (data_folder / "projects").exists()

    labelled(app.button, "Add 1 run").click().run()
    assert not app.exception
    assert Project(data_folder / "projects" / "my-project").evaluate("logits").summary() == expected
    assert labelled(app.selectbox, "Project").value == "my-project"


def test_several_uploads_are_runs_or_shards(open_page, project, files, labelled, messages):
    for number, part in enumerate(np.split(np.load(files / "logits.npy"), 2)):
        np.save(files / f"part{number}.npy", part)
    app = open_page("data")
    upload(app, "scores", files / "part1.npy", files / "part0.npy")
    upload(app, "classes", files / "classes.txt")
    assert "150 rows, but there are 300 labels" in messages(app.error)
    labelled(app.checkbox, "These files are shards of one run").check().run()
    labelled(app.button, "Add 1 run").click().run()
    assert project.summary()["AC"].tolist() == [project.evaluate("logits").summary()["AC"]] * 2


def test_the_example_files_work(open_page, data_folder, labelled):
    app = open_page("data")
    labelled(app.button, "Try the example files").click().run()
    labelled(app.button, "Add 1 run").click().run()
    assert len(Project(data_folder / "projects" / "example-animals").evaluate("logits")) == 300


def test_logits_for_every_node_wait_for_the_user_to_choose(open_page, files, labelled):
    np.save(files / "nodes.npy", np.random.default_rng(0).normal(size=(300, 18)))
    app = open_page("data")
    type_in(app, "scores", "Path", str(files / "nodes.npy"))
    assert labelled(app.selectbox, "Parametrisation").value is None
    assert "Add 1 run" not in [button.label for button in app.button]


def test_a_wrong_order_is_shown_before_adding_and_can_be_put_right_after(
    open_page, project, files, labelled, messages
):
    app = open_page("data")
    upload(app, "scores", files / "logits.npy")
    assert "sorted as text by name" in messages(app.warning)
    labelled(app.button, "Add 1 run").click().run()

    app = open_page("data", run="logits-2")
    upload(app, "classes of logits-2", files / "classes.txt")
    labelled(app.button, "Use this list").click().run()
    assert not app.warning
    assert project.evaluate("logits-2").summary() == project.evaluate("logits").summary()


def test_confirming_an_order_against_the_signs_takes_a_second_step(open_page, project, labelled, messages):
    project.add_runs(
        {"Noise": np.random.default_rng(0).normal(size=(300, 12))}, parametrisation="flat_softmax"
    )
    app, confirm = open_page("data", run="noise"), "I confirm that this order is right"
    assert "near chance" in messages(app.warning)
    assert labelled(app.button, confirm).disabled
    labelled(app.checkbox, "The data speaks against this order, but I have checked it").check().run()
    labelled(app.button, confirm).click().run()
    assert not project.evaluate("noise").order_assumed


def test_renaming_and_removing(open_page, project, labelled, messages):
    app = open_page("data")
    labelled(app.text_input, "Title").input("Baseline")
    labelled(app.text_input, "Hyper-parameters").input("lr 0.1")
    labelled(app.button, "Save").click().run()
    assert "'lr 0.1' is not a setting" in messages(app.error)
    labelled(app.text_input, "Hyper-parameters").input("lr=1e-2, epochs = 5")
    labelled(app.button, "Save").click().run()
    assert app.dataframe[0].value.loc[0, ["Run", "Hyper-parameters"]].tolist() == [
        "Baseline",
        "lr = 0.01, epochs = 5",
    ]
    labelled(app.button, "Remove").click().run()
    assert project.runs == {}


def test_display_names_can_come_later_unless_they_would_move_a_column(
    open_page, project, files, labelled, messages
):
    expected, app = project.evaluate("logits").summary(), open_page("data")
    type_in(app, "new names", "Paste", "fox,Vulpes\nwolf,Canis")
    labelled(app.button, "Use these names").click().run()
    assert {"Vulpes", "Canis"} < set(project.tree.names)
    assert project.evaluate("logits").summary() == expected

    classes = (files / "classes.txt").read_text("utf-8").replace("fox", "Vulpes")
    (files / "latin.txt").write_text(classes, "utf-8")
    project.add_runs(
        {"Latin": np.load(files / "logits.npy")}, classes=files / "latin.txt", parametrisation="flat_softmax"
    )
    type_in(app, "new names", "Paste", "wolf,Vulpes\nfox,Canis")
    labelled(app.button, "Use these names").click().run()
    assert "would no longer name the same nodes" in messages(app.error)
    assert project.evaluate("latin").summary() == expected


def test_changing_the_class_set(open_page, project, labelled):
    app = open_page("data")
    type_in(app, "class set", "Paste", "fox\nwolf\nraven")
    labelled(app.button, "Change to this list").click().run()
    assert len(project.tree.leaves) == 3
    labelled(app.button, "Change to the whole hierarchy").click().run()
    assert len(project.tree.leaves) == 12


def test_a_protected_server_reads_only_what_is_allowed(open_page, files, tmp_path, monkeypatch, messages):
    monkeypatch.setenv("HIERVIZ_ALLOW", str(files))
    (tmp_path / "private.txt").write_text("a secret\n", "utf-8")
    app = open_page("data")
    upload(app, "scores", files / "logits.npy")
    assert not app.error
    for key in ("labels", "classes", "scores"):
        type_in(app, key, "Path", str(tmp_path / "private.txt"))
        assert "outside the folders" in messages(app.error)
        assert "a secret" not in messages(app.error)


def test_the_preview_says_what_will_join_start_or_be_passed_over(
    open_page, project, files, labelled, messages
):
    def preview(app):
        return messages(part for part in app.run().markdown if part.value.startswith(":material/"))

    project.update_run("logits", title="logits")
    app = open_page("data")
    app.file_uploader(key="scores upload").upload("logits.npy", (files / "logits.npy").read_bytes())
    assert "logits is passed over" in preview(app)
    assert labelled(app.button, "Add 0 runs").disabled

    project.add_runs(
        {"Other": files / "logits.npy"}, files / "labels.csv", split="Second", parametrisation="flat_softmax"
    )
    labelled(app.run().selectbox, "Split").set_value("Second")
    assert "logits joins the run of that title. It takes that run's class list." in preview(app)
    labelled(app.button, "Save 1 run").click().run()
    assert project.evaluate("logits", "second").summary() == project.evaluate("logits").summary()


def test_a_moved_file_is_pointed_to_again(open_page, project, files, labelled, messages):
    moved = (files / "logits.npy").rename(files / "moved.npy")
    app = open_page("data")
    assert "can't find 1 file" in messages(app.warning)
    labelled(app.text_input, "Where it is now").set_value(f'"{moved}"').run()
    labelled(app.button, "Use this path").click().run()
    assert (messages(app.warning), messages(app.error), len(project.evaluate("logits"))) == ("", "", 300)


def test_a_project_and_its_split_are_renamed_and_removed(open_page, project, files, data_folder, labelled):
    other = hierviz.Project(data_folder / "projects" / "other")
    other.add_evaluations({"Saved": project.evaluate("logits")})
    (other.folder / "notes.txt").write_text("mine", "utf-8")
    assert "Remove the project" not in [button.label for button in open_page("data").button]

    app = open_page("data", project="other")
    for place, label in enumerate(("Project title", "Split title")):
        labelled(app.text_input, label).set_value(f"New {label}")
        [button for button in app.button if button.label == "Rename"][place].click().run()
    assert (other.title, other.splits) == ("New Project title", {"test": "New Split title"})
    labelled(app.button, "Remove the split").click().run()
    assert (other.splits, other.runs) == ({}, {})
    labelled(app.button, "Remove the project").click().run()
    assert [path.name for path in other.folder.iterdir()] == ["notes.txt"]
    assert (list(app.exception), labelled(app.selectbox, "Project").value) == ([], "project")


def test_roles_are_given_to_a_file_that_is_not_recognised(open_page, labelled, messages):
    app = open_page("data")
    labelled(app.button_group, "Add to").set_value("A new project").run()
    type_in(app, "hierarchy", "Paste", "size,kind,sort\n1.5,owl,bird\n2.5,cod,fish\n")
    assert "No hierarchy was recognised" in messages(app.error)
    labelled(app.selectbox, "Role of sort").select("parent").run()
    labelled(app.selectbox, "Role of kind").select("child").run()
    assert not app.error
    assert "bird" in app.code[0].value.splitlines()[1]
    assert any("Stated" in text.value for text in app.markdown)


def test_a_guess_is_confirmed_or_corrected_before_or_after_adding(open_page, data_folder, files, labelled):
    pd.read_csv(files / "labels.csv").assign(verified_label="lion").to_csv(files / "two.csv", index=False)
    app = open_page("data")
    labelled(app.button_group, "Add to").set_value("A new project").run()
    for key, name in {
        "hierarchy": "hierarchy.txt",
        "scores": "probabilities.csv",
        "labels": "two.csv",
    }.items():
        upload(app, key, files / name)
    labelled(app.selectbox, "Role of jackal").select("ignore").run()
    assert any("11 columns" in text.value for text in app.markdown)
    labelled(app.selectbox, "Role of jackal").select("score").run()
    labelled(app.button, "This is right").click().run()
    labelled(app.button, "Add 1 run").click().run()
    added = Project(data_folder / "projects" / "my-project")
    assert added.summary()[["leaf_accuracy", "guessed"]].to_numpy().tolist() == [[0.67, False]]

    app = open_page("data", project="my-project", data="files")
    file = next(f"{kind} {path}" for kind, path in added.readings if kind == "labels")
    for widgets, label, value in (
        ("selectbox", "File", file),
        ("selectbox", "Role of verified\\_label", "label"),
    ):
        labelled(getattr(app, widgets), label).select(value).run()
    labelled(app.button, "Save this reading").click().run()
    assert added.readings["labels", file.removeprefix("labels ")].label == ("verified_label",)


def test_scores_with_no_labels_are_added_as_such_and_get_them_later(
    open_page, project, files, labelled, messages
):
    project.remove_split("test")
    app = open_page("data")
    upload(app, "scores", files / "logits.npy")
    upload(app, "classes", files / "classes.txt")
    assert "The split 'Test' has no labels" in messages(app.warning)
    labelled(app.button, "Add 1 run with no labels").click().run()
    assert not app.exception
    assert len(project.infer("logits")) == 300

    app = open_page("data", data="project")
    assert not app.error
    type_in(app, "labels of split test", "Paste", "fox\nwolf")
    labelled(app.button, "Use these for the split").click().run()
    assert "300 rows, but there are 2 labels" in messages(app.error)
    type_in(app, "labels of split test", "Path", str(files / "labels.csv"))
    labelled(app.button, "Use these for the split").click().run()
    assert project.evaluate("logits").summary()["AC"] == pytest.approx(0.814, abs=5e-4)


def test_making_and_changing_a_combined_run(open_page, project, files, labelled, messages):
    table = pd.read_csv(files / "labels.csv")
    table = table.assign(site=["north", "south"] * 150, sequence=table["label"], odd=np.arange(300) % 2)
    other = {"Other": np.load(files / "logits.npy") / 2}
    project.add_runs(other, examples=table, classes=files / "classes.txt", parametrisation="flat_softmax")

    app = open_page("data", data="combine")
    labelled(app.multiselect, "Members").select("logits").run()
    assert labelled(app.button, "Add this run").disabled
    assert labelled(app.selectbox, "Pool by").options == ["No pooling", "site", "sequence", "odd"]
    key = labelled(app.button_group, "Allowed classes").key.removesuffix(" way")
    type_in(app, key, "Paste", "site,species\nnorth,owl\nnorth,fox")
    labelled(app.selectbox, "A list for each value of").select("site").run()
    assert "no list of allowed classes for 'south'" in messages(app.error)
    assert labelled(app.button, "Add this run").disabled
    type_in(app, key, "Paste", "site,species\nnorth,owl\nnorth,fox\nsouth,mammal")
    labelled(app.selectbox, "Pool by").select("odd").run()
    labelled(app.button, "Add this run").click().run()
    assert "No group of 'odd' can be scored" in messages(app.error)
    labelled(app.selectbox, "Pool by").select("sequence").run()
    labelled(app.button, "Add this run").click().run()
    (name,) = project.runs.keys() - {"logits", "other"}
    assert project.runs[name] == "Logits, masked, pooled"
    lists = {"north": ["owl", "fox"], "south": ["mammal"]}
    expected = project.combine_runs(
        "Expected", "logits", allowed=lists, allowed_by="site", pool_by="sequence"
    )
    assert project.evaluate(name).summary() == project.evaluate(expected).summary()

    app = open_page("data", data="runs", run=name)
    assert labelled(app.button, "Save these settings").disabled
    labelled(app.multiselect, "Members").select("other").run()
    next(box for box in app.checkbox if box.label.startswith("Keep the present lists")).uncheck().run()
    labelled(app.button, "Save these settings").click().run()
    readout = project.evaluate(name).predictions.readout
    assert (len(readout.members), readout.allowed, readout.pool_by) == (2, None, "sequence")

    app = open_page("data", data="runs", run="other")
    labelled(app.button, "Remove").click().run()
    assert "is a member of" in messages(app.error)
