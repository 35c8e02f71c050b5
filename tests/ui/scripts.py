"""The other end of `run_script`: what a page sent to the browser, and the browser's replies."""

import json
import re
from base64 import b64decode

import numpy as np
from streamlit.components.v2.bidi_component.main import _make_trigger_id


def sent(app):
    return {(data := json.loads(part.proto.json))["key"]: data for part in app.get("bidi_component")}


def reply(app, key, event):
    (part,) = (part for part in app.get("bidi_component") if json.loads(part.proto.json)["key"] == key)
    states = app._tree.get_widget_states()
    trigger = states.widgets.add(id=_make_trigger_id(part.proto.id, "events"))
    trigger.json_trigger_value = json.dumps([{"event": "event", "value": event}])
    assert not app._run(states).exception
    return app


def slide(app, value):
    return reply(app, "slider", {"kind": sent(app)["slider"]["stop"]["kind"], "value": value, "turn": 1})


def slider_value(app):
    return sent(app)["slider"]["stop"]["value"]


def click_row(app, key, row):
    return reply(app, key, sent(app)[key]["values"][row])


def chart(app, key):
    return json.loads(sent(app)[key]["figure"])


def columns(app, key):
    """The text of a table of rows, by title."""
    data = sent(app)[key]
    rows = [[cell if isinstance(cell, str) else cell.get("text") for cell in row] for row in data["rows"]]
    return {column["title"]: [row[place] for row in rows] for place, column in enumerate(data["columns"])}


def at_stops(app):
    """From the Curves page: {run's title: {stop: {column's name: text}}}."""
    data = sent(app)["curves"]
    names, stops = [column["name"] for column in data["columns"]], [stop["value"] for stop in data["stops"]]
    return {
        run["title"]: {
            stop: dict(zip(names, texts, strict=True))
            for stop, *texts in zip(stops, *map(str.split, run["columns"]), strict=True)
        }
        for run in data["runs"]
    }


def discs(app, run=0):
    """The x and y of a run's disc at each stop."""
    return np.stack([np.frombuffer(b64decode(sent(app)["curves"]["runs"][run][a]), "<f4") for a in "xy"], 1)


def finding(app):
    """The sentence under the page's question, as the reader sees it."""
    return app.main.markdown[0].value.replace("**", "").replace("\\", "").replace("\u2060", "")


def text_of(app):
    parts = [element.proto.body for element in app.get("html")] + [c.value for c in app.caption]
    parts = [re.sub("<style>.*</style>", "", part, flags=re.DOTALL) for part in parts]
    return " ".join(parts).replace("\\", "").replace("\u2060", "")


def button(app, start):
    return next(button for button in app.button if button.label.startswith(start))


def listed(app):
    """The rows of the scores that the Examples page lists."""
    return [int(row) for _, row in sent(app)["examples"]["values"]]


def offers(app, file):
    return any(file in button.proto.label for button in app.get("download_button"))
