"""The files that `farm new game` copies. Each folder holds a small game and two bots."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Starter:
    folder: Path
    about: str
    bots: tuple[str, ...]  # the last is the one to start from
    sweep: str  # values of its constants that are worth trying
    rules: tuple[str, ...] = ("game", "protocol")

    @property
    def files(self) -> list[str]:
        return [f"{stem}.py" for stem in (*self.rules, *self.bots)]

    def entry(self, name: str) -> str:
        """Its table in farm.toml, when it is copied to a folder of this name."""
        keys = {"path": f"{name}/game.py", "about": self.about, "starter": self.bots[-1]}
        game = [f'{key} = "{value}"' for key, value in keys.items()]
        bots = [f'{bot} = "{name}/{bot}.py"' for bot in self.bots]
        return "\n".join([f"[games.{name}]", *game, "", f"[games.{name}.bots]", *bots, ""])


GOLD = Starter(
    Path(__file__).with_name("gold"),
    "Two miners race over a field of gold",
    ("scavenger", "prospector"),
    "haste=0,0.5,1,2,4 hope=0:1:3",
)
PLAIN = Starter(Path(__file__).with_name("plain"), GOLD.about, GOLD.bots, GOLD.sweep, ("game",))
FOUR = Starter(
    Path(__file__).with_name("four"),
    "Four in a row",
    ("tactician", "mcts"),
    "exploration=0.03,0.1,0.3,0.6,1,2,4,16",
)
