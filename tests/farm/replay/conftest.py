import base64
import json
import re
import zlib
from collections import Counter
from pathlib import Path

import pytest

from farm import Farm

MATCHES = {
    "pacman": ("pacman", ["routes", "routes:decay=0.85,depth=12"], {"pacs": 3}, 11),
    "rout": ("pacman", ["greedy", "routes-tuned"], {"pacs": 2}, 3270972834608181),
    "castle": ("castle", ["field", "field", "field", "random"], {}, 11),
    "codeball": ("codeball", ["chaser"], {"ticks": 900}, 11),
}


def unpack(text):
    """A film with each frame as dictionaries; written from the format's description, as film.js is."""
    film = json.loads(zlib.decompress(base64.b64decode(text)))
    tracks, frames = {}, []
    for packed in film["frames"]:
        counts, shapes = Counter(), []
        for shape in packed:
            index = shape if isinstance(shape, int) else shape[0]
            track, look = (index, counts[index]), film["looks"][index]
            counts[index] += 1
            if not isinstance(shape, int):
                before = tracks.get(track, []) + [0] * len(shape)
                tracks[track] = [change + old for change, old in zip(shape[1:], before, strict=False)]
            steps = list(tracks[track])
            words = film["texts"][steps.pop()] if look["kind"] in ("text", "note") else None
            numbers = [step * film["precision"] for step in steps]
            shapes.append({**look, **look["pen"], "text": words, "numbers": numbers})
        frames.append(shapes)
    return film | {"frames": frames[:-1], "backdrop": frames[-1]}


@pytest.fixture(scope="session")
def unpacked():
    return unpack


@pytest.fixture
def film_of():
    return lambda replay: unpack(re.search('data-film="([^"]+)"', Path(replay.path).read_text())[1])


@pytest.fixture(scope="session")
def watched(tmp_path_factory):
    """The facts and the replay of a match of each shipped game."""
    folder = tmp_path_factory.mktemp("watched")
    with Farm(folder / "farm.db", folder, quiet=True) as farm:
        played = {
            name: farm.play(game, *bots, game_seed=seed, options=options, workers=0)
            for name, (game, bots, options, seed) in MATCHES.items()
        }
        return {name: (one.facts, farm.replay(one.match)) for name, one in played.items()}
