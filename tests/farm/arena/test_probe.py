"""What the farm learns by trying a referee: how it takes a seed, and whether it reports faults."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("own_cache")

# Like CodinGame's engine, it prints the seed that it used after the scores.
ENGINE = """\
seed=$$
while [ $# -gt 0 ]; do
  case $1 in TAKES) seed=$2;; REFUSES) exit 1;; -p?) bots="$bots $2";; esac; shift
done
for bot in $bots; do said=$(echo $seed | $bot); echo ${said:-5}; done; echo seed=$seed
"""
# It reads exactly one opening line, and draws its own map.
ONE_LINE = """\
read -r opening
for seat in 0 1; do
  printf '###Input %s\\n%s\\n###Output %s 1\\n' $seat $$ $seat; read -r move; moves=$moves$move
done
if [ "$moves" = 27 ]; then echo '###End 1 0'; else echo '###End 0 1'; fi
"""


@pytest.fixture
def play(declare, ok):
    def with_referee(script, protocol="brutaltester"):
        Path("ref.sh").write_text(script)
        declare(protocol=protocol, command="sh ref.sh")
        Path("low.sh").write_text("read line; echo 2")
        Path("high.sh").write_text("read line; echo 7")
        played = ok("play", "contest", "low.sh", "high.sh", "--game-seed", 77)
        assert [(seat["rank"], seat["status"]) for seat in played["seats"]] == [(1, "ok"), (0, "ok")]
        return "\n".join(played["notes"])

    return with_referee


@pytest.mark.parametrize(
    ("takes", "refuses", "paired", "note"),
    [
        ("-seed", "none", 1, "it was given `-seed {SEED}`"),
        ("--seed", "-d", 1, "it was given `--seed {SEED}`"),
        ("none", "none", 0, "its matches are unpaired"),
        ("none", "-d|-seed|--seed", 0, "its matches are unpaired"),
    ],
)
def test_the_seed_argument_is_found_or_no_pairing_is_claimed(play, sql, takes, refuses, paired, note):
    assert note in play(ENGINE.replace("TAKES", takes).replace("REFUSES", refuses))
    assert sql("select paired from rounds") == [(paired,)]


def test_a_referee_that_reads_one_opening_line_is_sent_no_seed(play, sql):
    assert "unpaired" in play(ONE_LINE, "brutaltester-old")
    assert sql("select paired from rounds") == [(0,)]


def test_a_referee_that_breaks_on_the_stand_ins_is_not_trusted_with_faults(play):
    dies_on_nonsense = ONE_LINE.replace("if [", """[ "$moves" = '??' ] && exit 1\nif [""")
    assert "not seen to report illegal moves" in play(dies_on_nonsense, "brutaltester-old")


def test_faults_that_cannot_be_known_are_not_zero(play, cli):
    play(ENGINE.replace("TAKES", "-seed").replace("REFUSES", "none"))
    bots = ("contest", "low.sh", "high.sh")
    assert "Faults: not known against not known" in cli("compare", *bots, "--games", 4, "--workers", 0).out
    assert "not known" in cli("tournament", *bots, "--games", 4, "--workers", 0).out.splitlines()[1]
    assert "not known" in cli("ratings", "contest").out.splitlines()[1]
    assert "not known" in cli("check", *bots, "--games", 4).out


def test_check_does_not_call_an_unseeded_referee_unrepeatable(play, cli):
    play(ONE_LINE, "brutaltester-old")
    printed = cli("check", "contest", "low.sh", "--games", 4).out
    assert "no match can be played again" in printed and "the seed does not reach" in printed
