from unittest import mock

import pytest

from app import app


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("/boats?name=Petrel", [[2]]),
        ("/boats/longer?than=8", [["Petrel"], ["Skua"]]),
        ("/boats/search?part=u", [["Puffin"], ["Skua"]]),
        ("/boats/page?size=1", [["Petrel"]]),
        ("/tides/count?day=monday", {"count": "2\n"}),
        ("/tides/first?file=tides/monday.txt", {"first": "high 06:10\n"}),
    ],
)
def test_pages(url, expected):
    assert app.test_client().get(url).json == expected


def test_manifest():
    assert app.test_client().post("/manifest", data="crates: [tea, 4]").json == {"crates": ["tea", 4]}


def test_visit():
    assert "Max-Age=60" in app.test_client().get("/visit").headers["Set-Cookie"]


def test_forecast():
    with mock.patch("requests.get") as get:
        get.return_value.status_code = 200
        assert app.test_client().get("/forecast").json == {"status": 200}
    assert get.call_args.kwargs["timeout"] == 5
