"""A real studio on 127.0.0.1, and a client that uses it as the page does."""

import base64
import io
import json
import zipfile
import zlib

import httpx
import numpy as np
import pytest

from somscape.studio import Studio

PATIENCE = 120  # Seconds; a first run compiles.
ENDED = ("done", "stopped", "failed")
THEMES = {
    "sea": "ship harbor sailor wave anchor storm captain tide",
    "farm": "wheat tractor barn harvest cattle plough field hay",
    "music": "violin chord melody concert piano rhythm singer drum",
}


class Visitor(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=PATIENCE, trust_env=False)

    def send_json(self, path, **body):
        response = self.post(path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def refusal(self, path, **body):
        response = self.post(path, json=body)
        assert response.is_client_error
        return response.json()["message"]

    def upload(self, name, content):
        return self.post("file", params={"name": name}, content=content)

    def watch(self):
        """Yield the news by topic, after each event from the first whole set on."""
        news = {}
        with self.stream("GET", "events") as response:
            for event in _events(response):
                topic, data = (line.partition(": ")[2] for line in event.decode().split("\n"))
                news[topic] = json.loads(data, object_hook=_unpacked)
                if len(news) == 4:
                    yield news

    def news(self, until=lambda news: True):
        return next(filter(until, self.watch()))

    def start(self, model="som", pace="full", paused=False, **options):
        return self.send_json("runs", model=model, options=options, pace=pace, paused=paused)

    def control(self, number, action):
        self.send_json(f"runs/{number}/control", action=action)

    def ended(self, number):
        def find(news):
            return next(run for run in news["runs"] if run["number"] == number)

        return find(self.news(lambda news: find(news)["status"] in ENDED))

    def train(self, model="som", **options):
        run = self.ended(self.start(model, **options))
        assert run["status"] == "done", run
        return run

    def file(self, run, what):
        return self.get(f"runs/{run['number']}/files/{what}").raise_for_status().content


def _events(response):
    rest = b""
    for chunk in response.iter_bytes():
        *events, rest = (rest + chunk).split(b"\n\n")
        yield from events


def _unpacked(value):
    if "$array" not in value:
        return value
    kind, data = value["$array"]
    return np.frombuffer(zlib.decompress(base64.b64decode(data)), kind)


@pytest.fixture
def studio():
    with Studio() as made:
        yield made


@pytest.fixture
def visitor(studio):
    with Visitor(studio.url) as made:
        yield made


def letters():
    """Sixty texts by name, twenty on each of three themes."""
    rng = np.random.default_rng(0)
    return {
        f"{theme}-{i}.txt": " ".join([*rng.choice(words.split(), 25), f"{theme}{'x' * i}"])
        for theme, words in THEMES.items()
        for i in range(20)
    }


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()
