"""Looking at games, and adding, naming, showing and writing out versions."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from farm.api.submit import submission
from farm.catalogue.catalogue import Catalogue, Spec
from farm.catalogue.freezer import holdings
from farm.catalogue.lineage import difference, version_row
from farm.catalogue.listings import Difference, Done, GameList, GameRow, VersionDetails, VersionList
from farm.code.cache import Unit, build
from farm.errors import InputError, argument
from farm.games.kinds import load_game
from farm.games.plain import PlainGame
from farm.model.frozen import Code
from farm.model.games import Source, defaults
from farm.model.versions import Version, split_overrides
from farm.programs import freezing
from farm.runner.workspace import Workspace
from farm.submit.submission import Submission
from sim.constants import Constant

UNCHECKED = re.compile(rb"(?m)(?:^\n(?:#.*\n)+)?^BOUNDS_CHECKS = False.*\n")  # a bot in the making needs them
BLANK_BOT = b"""from numba import njit


@njit
def act(view, memory, constants, action):
    pass
"""


def games(farm: Workspace) -> GameList:
    config, rows = farm.config, []
    build([Unit(declared.module) for declared in config.games.values() if declared.module], compiled=False)
    for name, declared in config.games.items():
        game = farm.game(name, config)
        presets = {preset: dict(values) for preset, values in game.presets.items()}
        rows.append(
            GameRow(
                name,
                declared.about,
                list(game.seats),
                game.rules,
                list(declared.bots),
                presets,
                dict(game.options),
            )
        )
    return GameList(games=rows)


def add(
    farm: Workspace,
    game: str,
    version: Spec | None,
    name: str | None,
    note: str | None,
    label: str | None,
    *,
    cmd: str | None,
    files: Sequence[str | os.PathLike],
    build: str | None,
    constants: Mapping[str, Constant] | None,
) -> Done:
    catalogue = farm.catalogue(game)
    path = None if version is None or isinstance(version, Version) else farm.folder / version
    stem = path.stem if path and os.path.isfile(path) else None
    if version is None or cmd is not None or files or build or constants:
        if (cmd is None and (build or not stem)) or (version and not stem):
            raise InputError(
                f"give a bot as VERSION, its file, or as {argument('cmd')}, the command that runs it"
            )
        if path and cmd is None:
            code = None if constants else catalogue.game.freeze_bot(path, catalogue.config)
            if code and code.in_process:
                code = freezing.with_files(code, path, farm.folder, files)
            else:
                code = freezing.freeze_source(path, game, catalogue.config, files, constants)
        else:
            code = freezing.freeze_command(
                cmd or "", farm.folder, [path, *files] if path else files, build, constants
            )
        code = catalogue.complete(code, catalogue.config)
        stem = Path(code.entry).stem or "bot"
        [described] = catalogue.game.describe_bots([Source(code, "")], catalogue.config, catalogue.say, False)
        declared, origin = described.constants, stem if code.entry else name or stem
        version = Version(code, declared, defaults(declared), described.revision or "", origin)
    [found] = catalogue.resolve([version], keep=False)
    if found.place and str(version).startswith(found.label) and "@" in found.label:
        stem = stem or Path(found.origin).name
    if name is None and label is None and stem:
        name = _free_name(catalogue, found, stem)
    said: dict[str, str | bool] = {"retired": False} if note is None else {"note": note}
    found = catalogue.add(found, name or None, label or None, **said)
    message = f"{found.name} is version {found.hash[:8]}" + (f", and {label} now means it." if label else ".")
    message += f" Frozen with it: {holdings(found.code)}."
    return Done(message=message, version=found.name, hash=found.hash)


def _free_name(catalogue: Catalogue, version: Version, stem: str) -> str | None:
    """A file's own name, then with -2, -3 and so on as it is edited; None if it has a name already."""
    stem = re.sub(r"[^\w.+-]|^[.+-]|\.(?=py$)", "_", stem[:50])
    with catalogue.registry() as registry:
        if any(registry.row(one.version_id).hash == version.hash for one in registry.names.values()):
            return None
        taken = {*registry.names, *catalogue.declared_bots}
    return next(
        name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken
    )


def retire(farm: Workspace, game: str, *versions: Spec) -> Done:
    catalogue = farm.catalogue(game)
    found = catalogue.resolve(catalogue.expand(versions), playable=False)
    for version in found:
        catalogue.amend(version, retired=True)
    return Done(message=f"Retired {', '.join(version.name for version in found)}.")


def versions(farm: Workspace, game: str) -> VersionList:
    catalogue = farm.catalogue_to_read(game)
    catalogue.resolve(list(catalogue.declared_bots), playable=False)
    with catalogue.registry() as registry:
        return VersionList(versions=[version_row(registry, version_id) for version_id in registry.rows])


def show(farm: Workspace, game: str, version: Spec) -> VersionDetails:
    catalogue = farm.catalogue_to_read(game)
    [found] = catalogue.resolve([version], playable=False)
    version_id = catalogue.save(found)
    with catalogue.registry() as registry:
        row = version_row(registry, version_id)
    command = found.code.commands.get("run")
    content = {"constants": dict(found.constants), "declared": dict(found.declared)}
    return VersionDetails(**vars(row), files=list(found.code.files), command=command, **content)  # type: ignore[arg-type]


def diff(farm: Workspace, game: str, old: Spec, new: Spec) -> Difference:
    return difference(*farm.catalogue_to_read(game).resolve([old, new], playable=False))


def export(
    farm: Workspace, game: str, version: Spec, folder: str | os.PathLike, *, submit: bool, games: int | None
) -> Done | Submission:
    if submit:
        return submission(farm, game, version, folder, games)
    if games is not None:
        raise InputError(f"{argument('games')} is for the check that {argument('submit')} makes")
    catalogue = farm.catalogue_to_read(game)
    [found] = catalogue.resolve([version], playable=False)
    code = found.code.with_constants(defaults(found.declared), found.constants).side_by_side()
    write_new(code, farm.folder / folder)
    paths = [os.path.join(folder, path) for path in code.files]
    return Done(message=f"Wrote {', '.join(paths)}.", version=found.name, hash=found.hash, files=paths)


def new_bot(farm: Workspace, game: str, path: str | os.PathLike) -> Done:
    config = farm.config
    declared, target = config[game], farm.folder / path
    if declared.command is not None:
        raise InputError(
            f"{game} is played by a referee, so its bots are programs; start from the contest's own kit"
        )
    if target.suffix != ".py":
        raise InputError(f"{path} must end in .py")
    starter = declared.bots.get(declared.starter or "")
    if starter:
        source = Path(split_overrides(starter)[0]).read_bytes()
    else:
        playable = load_game(game, config)
        source = playable.blank_bot() if isinstance(playable, PlainGame) else BLANK_BOT
    if target.exists():
        raise InputError(f"{path} exists already; choose another path")
    write_new(Code(target.name, {target.name: UNCHECKED.sub(b"", source)}), target.parent)
    rival = declared.starter or next(iter(declared.bots), "OTHER")
    return Done(
        message=f"Wrote {path}. Try: farm compare {game} {path} {rival}",
        files=[os.fspath(path)],
    )


def write_new(code: Code, folder: Path) -> None:
    """Writes files, unless that would overwrite anything different."""
    for name, content in code.files.items():
        if (folder / name).exists() and ((folder / name).is_dir() or (folder / name).read_bytes() != content):
            raise InputError(f"{folder / name} exists and differs; choose another folder")
    try:
        code.write(folder)
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
