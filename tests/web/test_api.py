import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from typing_places import assert_kept, places

import lmkit
from lmkit.cli import run
from lmkit.runtime import memory
from lmkit.web.messages import MOST_BYTES, MOST_CHARACTERS
from lmkit.web.server import application

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
        yield client


def answer(client, path, **body):
    return client.post(f"api/{path}", json=body).raise_for_status().json()


def test_answers_are_those_of_the_library(client):
    english, text = lmkit.load(), "How can I phome my phoen?"
    assert answer(client, "correct", text=text)["text"] == "How can I phone my phone?"
    suggested = answer(client, "suggest", text="how can I pho", k=1)
    assert (suggested["begun"], suggested["guesses"][0]["text"]) == ("pho", "phone")
    scored = answer(client, "score", text=text)
    assert scored["score"] == english.score(text)
    assert sum(token["log10"] for token in scored["sentences"][0]) == pytest.approx(scored["score"])
    for name, asked in ("predict", "how can I"), ("fill", "how can I _ my phone"):
        guesses = getattr(english, name)(asked, 3, allow_offensive=False)
        expected = [guess._asdict() for guess in guesses]
        assert answer(client, name, text=asked, k=3)["guesses"] == expected


def test_another_language():
    with TestClient(application(lmkit.load("german"), {}), "http://localhost") as client:
        assert (
            answer(client, "correct", text="Die Regierugn tagt.")["text"] == "Die Regierung tagt."
        )
        assert answer(client, "suggest", text="Die Regieru")["guesses"][0]["text"] == "Regierung"


@pytest.mark.parametrize(
    ("path", "text"), [("predict", "what the"), ("fill", "what the _ is this")]
)
def test_no_obscenity_is_served(client, path, text):
    assert "fuck" in str(getattr(lmkit.load(), path)(text, 100, allow_offensive=True))
    assert "fuck" not in str(answer(client, path, text=text, k=100))


def test_no_suggestion_loses_a_word(client):
    for number, (before, after, typed) in enumerate(list(places())[::3]):
        told = {"began": before} if number % 2 else {}
        offered = answer(client, "suggest", text=before + typed, after=after, **told)
        kept = (before + typed).removesuffix(offered["begun"])
        for guess in offered["guesses"]:
            assert_kept(before, after, kept + guess["insertion"] + after[len(guess["rest"]) :])
    inside = answer(client, "suggest", text="see you tomorr", after="ow", began="see you tomor")
    assert inside["guesses"][0]["rest"] == "ow"


def test_a_shop_may_call_from_its_own_pages_alone(client, monkeypatch, tmp_path):
    def preflight(client, origin):
        asking = {"Access-Control-Request-Method": "POST", "Origin": origin}
        asking["Access-Control-Request-Headers"] = "content-type"
        reply = client.options("api/complete", headers=asking)
        return reply.headers.get("Access-Control-Allow-Origin")

    shop = "https://shop.example"
    assert preflight(client, shop) is None
    lmkit.train(["my phone 15"] * 20 + ["my phone 14"] * 10).save(model := tmp_path / "shop.lm")
    monkeypatch.setattr("lmkit.web.server.run", lambda app, _: apps.append(app))
    apps, options = [], ["--allow-origin", "https://Shop.example:443/", "--confidence", "1"]
    assert run(["serve", "--port", "0", "-m", str(model), *options]) == 0
    with TestClient(apps[0], "http://localhost", headers={"Origin": shop}) as own:
        assert [preflight(own, each) for each in (shop, f"{shop}.org", "null")] == [
            shop,
            None,
            None,
        ]
        reply = own.post("api/complete", json={"text": "my pohne 1", "k": 2})
        assert reply.headers["Access-Control-Allow-Origin"] == shop
        assert [each["text"] for each in reply.json()["guesses"]] == ["my phone 15", "my phone 14"]
        assert answer(own, "correct", text="my phome")["edits"] == []


@pytest.mark.parametrize("origin", ["*", "null", "shop.example", "https://*.example", "http://a/b"])
def test_an_origin_is_named_in_full(origin, capsys):
    assert run(["serve", "--port", "0", "--allow-origin", origin]) == 2
    assert "https://shop.example" in capsys.readouterr().err


def test_posteriors_match_a_worked_example(client):
    posteriors = answer(client, "networks/flu", given={"fever": "true"})["posteriors"]
    assert posteriors["flu"]["true"] == pytest.approx(0.01 * 0.9 / (0.01 * 0.9 + 0.99 * 0.2))


def test_a_sentence_of_probability_zero_is_explained():
    model = lmkit.train(["how can I phone you"], smoothing="mle")
    with TestClient(application(model, {}), "http://localhost") as client:
        explained = answer(client, "explain", text="you how can", place=2)
    assert [each["log10"] is None for each in explained["networks"]] == [False, False, True, True]
    assert explained["expected"] == [{"text": "can", "probability": 1}]


def test_every_route_is_described(client):
    paths = client.get("openapi.json").json()["paths"]
    names = "model suggest complete correct score explain predict fill networks".split()
    names += ["networks/{name}", "networks/{name}/layout"]
    assert set(paths) == {f"/api/{name}" for name in names}
    assert client.get("docs").status_code == 404  # it would load scripts from elsewhere
    assert client.get("api/score").status_code == 405


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("score", "{}", "text: Field required"),
        ("score", "{", "JSON"),
        ("score", '{"text": "\\ud800"}', "text"),
        ("score", '{"text": "a", "model": "other.lm"}', "model"),
        ("score", json.dumps({"text": "a" * (MOST_CHARACTERS + 1)}), f"{MOST_CHARACTERS}"),
        ("suggest", '{"text": "a", "k": 0}', "k"),
        ("explain", '{"text": "a", "place": 2}', "no token 2"),
        ("explain", '{"text": "a", "sentence": 1}', "sentence 1"),
        ("networks/flu/layout", '{"sizes": [[9, 9]]}', "each of the"),
        ("networks/flu/layout", '{"sizes": [[0, 1e99]]}', "sizes"),
        ("fill", '{"text": "no blank"}', "no blank"),
        ("fill", json.dumps({"text": "_ " * 11}), "10 blanks"),
        ("networks/flu", '{"given": {"flu": "maybe"}}', "'maybe'"),
        ("networks/flu", '{"given": {"\\ud800": "true"}}', "given|variable"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_one_line(client, path, body, cause):
    response = client.post(f"api/{path}", content=body, headers=JSON)
    detail = response.json()["detail"]
    assert response.status_code == 422
    assert any(part in detail for part in cause.split("|"))
    assert len(detail) < 200


def test_a_form_is_told_to_be_json(client):
    assert "Content-Type" in client.post("api/score", data={"text": "a"}).json()["detail"]


def test_only_local_names_are_answered(client):
    for host, status in ("localhost:1", 200), ("[::1]:1", 200), ("localhost.example", 400):
        for path in "", "api/model":
            assert client.get(path, headers={"Host": host}).status_code == status


def test_a_large_body_is_refused_with_or_without_a_length(client):
    body = b'{"text": "a"' + b" " * MOST_BYTES + b"}"
    for content in body, iter([body]):
        assert client.post("api/score", content=content, headers=JSON).status_code == 413


def test_no_request_opens_a_file(client, tmp_path):
    lmkit.write_network(lmkit.read_network("flu"), path := tmp_path / "private.bif")
    assert client.post(f"api/networks/{path.name}", json={}).status_code == 404
    for asked in "%2e%2e/server.py", "..%2fserver.py", str(path).replace("/", "%2f"):
        assert client.get(asked).status_code == 404


def test_clients_at_once_get_what_one_alone_gets(client):
    texts = [f"I {verb} the {noun}" for verb in ("lik", "saw", "hav") for noun in ("c", "hous", "")]
    asked = [(path, text) for path in ("suggest", "correct", "score") for text in texts]
    with ThreadPoolExecutor(20) as pool:
        together = list(pool.map(lambda each: answer(client, each[0], text=each[1]), asked * 4))
    assert together == [answer(client, path, text=text) for path, text in asked] * 4


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run(["serve", "--port", str(taken.getsockname()[1])]) == 2
    assert "--port" in capsys.readouterr().err


def test_memory_that_other_requests_were_granted_is_not_granted_again(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 4 * 10**9)
    model, granted, done = lmkit.train(["the cat sat"]), threading.Event(), threading.Event()

    def fill(text, *_, **__):
        memory.require_memory(2e9, "ask for less")
        if text == "greedy":
            raise MemoryError
        granted.set()
        done.wait(30)
        return []

    monkeypatch.setattr(model, "fill", fill)
    with (
        TestClient(application(model, {}), "http://localhost") as client,
        ThreadPoolExecutor() as pool,
    ):
        first = pool.submit(client.post, "/api/fill", json={"text": "_"})
        assert granted.wait(30)
        second = client.post("/api/fill", json={"text": "_"})
        done.set()
        assert (first.result().status_code, second.status_code) == (200, 422)
        assert "other requests" in second.json()["detail"]
        assert client.post("/api/fill", json={"text": "_"}).status_code == 200
        assert client.post("/api/fill", json={"text": "greedy"}).status_code == 422
