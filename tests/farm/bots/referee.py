"""A referee in each protocol, named by its first argument. Each bot says a number, and the highest wins."""

import json
import os
import subprocess
import sys


def ask(command, seed, shell):
    """A bot's number, or -1, and its stderr."""
    bot = subprocess.run(command if shell else command.split(" "), shell=shell, input=f"{seed}\n", **CAPTURE)
    return int(bot.stdout) if bot.returncode == 0 and bot.stdout.strip() else -1, bot.stderr


def play(commands, seed, shell=False):
    scores, errors = zip(*(ask(command, seed, shell) for command in commands), strict=True)
    ranks = [sum(other > score for other in scores) for score in scores]
    return scores, errors, {"ranks": ranks, "errors": [int(score < 0) for score in scores]}


def cgarena(seed, *commands):
    scores, errors, result = play(commands, seed)
    sys.stderr.write("".join(errors))
    attributes = [{"name": "said", "player": seat, "value": str(score)} for seat, score in enumerate(scores)]
    print(json.dumps(result | {"attributes": [{"name": "given", "value": seed}, *attributes]}))


def psyleague(*commands):
    scores, _, result = play(commands, 0, shell=True)
    facts = [{"said": score, "file": os.path.basename(c)} for score, c in zip(scores, commands, strict=True)]
    print(json.dumps(result | {"test_data": {"seed": "17"}, "player_data": facts}))


def brutaltester(*words):
    options = dict(zip(words[::2], words[1::2], strict=True))
    commands = [options[f"-p{seat}"] for seat in range(1, 9) if f"-p{seat}" in options]
    scores, errors, _ = play(commands, options.get("-seed") or options["-d"].removeprefix("seed="))
    if "-l" in options:
        with open(options["-l"], "w") as log:
            json.dump(
                {"errors": {seat: [None, text] for seat, text in enumerate(errors)}, "words": words}, log
            )
    print("WARNING: x", *scores, "seed=1", sep="\n")


def old():
    seed, seats = input().split()[1], range(int(input().split()[1]))
    scores = []
    for seat in seats:
        print(f"###Input {seat}\n{seed}\n###Output {seat} 1", flush=True)
        scores.append(int(input()))
    groups = ["".join(str(seat) for seat in seats if scores[seat] == top) for top in sorted(set(scores))]
    print("###End", *reversed(groups))


CAPTURE = {"capture_output": True, "text": True}
globals()[sys.argv[1]](*sys.argv[2:])
