import pytest

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("curves", {}),
        ("compare", {}),
        ("compare", {"compare": "rules"}),
        ("hierarchy", {"tree": "curve"}),
        ("hierarchy", {"tree": "groups"}),
    ],
)
def test_a_pdf_is_offered_and_not_drawn_until_it_is_asked_for(open_page, monkeypatch, page, query):
    drawn = []
    monkeypatch.setattr("hierviz.ui.charts.pdf_of", lambda *arguments: drawn.append(arguments) or b"")
    labels = [button.proto.label for button in open_page(page, **query).get("download_button")]
    assert {"Column width, 3.3 in", "Article width, 4.8 in", "Page width, 6.8 in"} <= set(labels)
    assert drawn == []
