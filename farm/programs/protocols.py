"""A referee as `farm.toml` declares it: its game, and its command for each number of seats."""

import re
from pathlib import Path

from farm.errors import InputError
from farm.model.config import FILE, Config, GameConfig
from farm.model.frozen import digest
from farm.model.games import Game
from farm.programs.gather import Gathering
from farm.system.commands import WORD, Command
from sim.contract import MAX_SEATS

RELAYED = "brutaltester-old"
TIMEOUT = 120.0
JAVA_SEEDS = (0, 2**31 - 2)
SEEDS = {"cgarena": (-(2**63), 2**63 - 1)}
SEED, LOG = ("{SEED}", "%SEED%"), ("{LOG}", "%LOG%")
SEAT = re.compile(r"\{P(\d)\}|%P(\d)%")
EVERY_SEAT = {"{PLAYERS}": "{P%d}", "%ALL_PLAYERS%": "%%P%d%%"}
SEAT_OPTION = re.compile(r"--?p(?:layer)?(\d)", re.IGNORECASE)
PLACEHOLDERS = [
    *(*SEED, *LOG, *EVERY_SEAT, "%DIR%"),
    *(form % number for form in EVERY_SEAT.values() for number in range(1, MAX_SEATS + 1)),
]


def referee_game(name: str, config: Config) -> Game:
    """The game as declared now, with its `files` frozen."""
    declared, where = config[name], f"{FILE}: [games.{name}]"
    listed = (
        declared.seats
        if isinstance(declared.seats, list)
        else [2 if declared.seats is None else declared.seats]
    )
    seats = tuple(sorted(set(listed)))
    if not seats or not 2 <= seats[0] <= seats[-1] <= MAX_SEATS:
        raise InputError(f"{where} seats must be from 2 to {MAX_SEATS}, or a list such as [2, 3, 4]")
    command = _whole_command(declared, where, seats[-1])
    code = None
    if declared.files:
        gathering = Gathering(config.folder)
        for file in declared.files:
            for path in _matching(config.folder, file, where):
                gathering.add(path)
        command = gathering.add_named(command)
        code = gathering.code(next(iter(gathering.paths), ""), {"run": command.text})
    referee = {"protocol": declared.protocol, "command": command.text}
    rules = digest(referee, seats, code and code.hash)[:12]
    by_name = any(one.startswith(("%P", "%ALL")) for one in command.placeholders)
    if by_name and "%DIR%" not in command.placeholders:  # the script knows where to look
        if declared.dir_bots or code or (config.folder / "bots").is_dir():
            referee["dir_bots"] = _inner_folder(declared.dir_bots or "bots", where)
    return Game(
        name,
        rules,
        seats,
        SEEDS.get(declared.protocol or "", JAVA_SEEDS),
        declared.timeout or TIMEOUT,
        presets=declared.presets,
        code=code,
        referee=referee,
        paired=bool(command.placeholders & set(SEED))
        or (declared.protocol == RELAYED and declared.seed_argument != ""),
        startup=declared.startup,
    )


def for_seats(text: str, seats: int) -> Command:
    """The command with a word for each seat in place of one for all, and none for absent seats."""

    def spelt_out(found: re.Match) -> str:
        word = found[0]
        for placeholder, form in EVERY_SEAT.items():
            if placeholder in word:
                return " ".join(word.replace(placeholder, form % (seat + 1)) for seat in range(seats))
        numbers = [int(one or other) for one, other in SEAT.findall(word)]
        if (option := SEAT_OPTION.fullmatch(word)) and int(option[1]) in _seats_named(text):
            numbers.append(int(option[1]))
        return "" if numbers and min(numbers) > seats else word

    return Command(WORD.sub(spelt_out, text), "the referee's command")


def _seats_named(text: str) -> set[int]:
    return {int(one or other) for one, other in SEAT.findall(text)}


def _whole_command(declared: GameConfig, where: str, most_seats: int) -> Command:
    """The user's command, with the arguments that cg-brutaltester would add to it."""
    command = Command(declared.command or "", f"{where} command")
    if declared.protocol is None:
        raise InputError(f'{where} needs a protocol: "cgarena", "psyleague" or "brutaltester"')
    has_all, named = bool(command.placeholders & EVERY_SEAT.keys()), _seats_named(command.text)
    if named and not has_all and (lacking := set(range(1, most_seats + 1)) - named):
        raise InputError(
            f"{command.what} has no place for seat {min(lacking)} of {most_seats}; "
            "add one, or write {PLAYERS} or %ALL_PLAYERS% for them all"
        )
    added = []
    if declared.protocol == "brutaltester":
        if not (named or has_all):
            added += [f"-p{seat} {{P{seat}}}" for seat in range(1, most_seats + 1)]
        for given, usual, own in (
            (declared.seed_argument, "-d seed={SEED}", SEED),
            (declared.log_argument, "-l {LOG}", LOG),
        ):
            if given is not None or not command.placeholders & set(own):
                added.append(usual if given is None else given)
    elif declared.seed_argument or declared.log_argument:
        raise InputError(
            f"{where} seed_argument and log_argument are for brutaltester; put them in the command"
        )
    command = Command(" ".join([command.text, *filter(None, added)]), command.what)
    command.check(PLACEHOLDERS)
    return command


def _matching(folder: Path, file: str, where: str) -> list[Path]:
    path = folder / Path(file).expanduser()
    found = [path] if path.exists() else sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))))
    if not found:
        raise InputError(f"{where} files: there is no file {file}")
    return found


def _inner_folder(name: str, where: str) -> str:
    parts = Path(name).parts
    if not parts or Path(name).is_absolute() or ".." in parts:
        raise InputError(f"{where} dir_bots must be a folder inside this one; or use %DIR% in the command")
    return "/".join(parts)
