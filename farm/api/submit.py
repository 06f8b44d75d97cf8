"""Writing a version as the one file that a contest takes."""

import os

from farm.catalogue.catalogue import Spec
from farm.catalogue.listings import Done
from farm.errors import FarmError, InputError, argument
from farm.games.simulated import SimulatedGame
from farm.model.games import defaults
from farm.model.versions import Version
from farm.programs.submission import ARCHIVE, KaggleSubmission
from farm.runner.workspace import Workspace
from farm.submit.submission import MOST_CHARACTERS, Submission, check_replaceable
from farm.system import fresh_process
from farm.system.machine import write_for_user


def submission(
    farm: Workspace, game: str, version: Spec, file: str | os.PathLike, games: int | None
) -> Submission | Done:
    if games is not None and not 1 <= games <= 10_000:
        raise InputError(f"{argument('games')} must be from 1 to 10,000")
    catalogue, path = farm.catalogue_to_read(game), farm.folder / file
    [found] = catalogue.resolve([version], playable=False)
    report: Submission | Done
    if not (found.code.in_process and isinstance(catalogue.game, SimulatedGame)):
        if isinstance(found.code, KaggleSubmission):
            content, report = _for_kaggle(found, os.fspath(file))
        else:
            content, report = _as_it_is(found, game, os.fspath(file))
        if path.exists() and (path.is_dir() or path.read_bytes() != content):
            raise InputError(f"{path} exists already; choose another name, or remove it")
    else:
        check_replaceable(path)
        if path.suffix != ".py":
            raise InputError(f"{file} must end in .py")
        catalogue.resolve([found])
        arguments = catalogue.game.pool(), found, os.fspath(file), str(farm.folder), games
        try:
            text, report = fresh_process.call("farm.submit.export:export", *arguments)
        except fresh_process.Died as death:
            raise FarmError(f"{found.name} could not be translated: {death}") from None
        content = text.encode()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_for_user(path, content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return report


def _for_kaggle(version: Version, file: str) -> tuple[bytes, Done]:
    files = version.code.with_constants(defaults(version.declared), version.constants).files
    name, ending = (ARCHIVE, ".tar.gz") if ARCHIVE in files else (version.code.entry, ".py")
    if not file.endswith(ending):
        raise InputError(f"Kaggle takes {version.name} as a file that ends in {ending}, such as {name}")
    message = f"Wrote {version.name} as {file}."
    return files[name], Done(message=message, version=version.name, hash=version.hash, files=[file])


def _as_it_is(version: Version, game: str, file: str) -> tuple[bytes, Submission]:
    """A program speaks the contest's protocol already."""
    if version.code.in_process:
        raise InputError(
            f"{game} has no protocol to submit {version.name} by; export it without {argument('submit')}"
        )
    files = version.code.with_constants(defaults(version.declared), version.constants).files
    if len(files) != 1:
        raise InputError(
            f"{version.name} is a program that needs {len(files)} files with these constants, and only Python bots "
            f"can be joined into one. Export it to a folder, without {argument('submit')}."
        )
    [content] = files.values()
    characters = len(content.decode(errors="replace"))
    excess = characters - MOST_CHARACTERS
    problems = [f"It is {excess:,} characters too long."] if excess > 0 else []
    return content, Submission(
        version=version.name, hash=version.hash, file=file, characters=characters, problems=problems
    )
