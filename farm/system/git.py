"""Reads a git repository. Nothing here changes its working tree, its index or its history."""

import getpass
import os
import re
import shutil
import subprocess
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from farm.errors import InputError

# A hook sets these, and they would point every call at the hook's own repository and index.
INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
SETTINGS = (
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "log.follow=false",
    "log.showSignature=false",
    "submodule.recurse=false",
)
SUBMODULE = re.compile(r"160000 (\w+) \d\t(.*)", re.DOTALL)


class GitFailed(InputError):
    pass


@dataclass(frozen=True)
class Commit:
    id: str
    short: str
    parents: list[str]
    author: str
    date: str
    subject: str


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def holding(cls, path: Path) -> Self | None:
        """The path need not exist any more."""
        with suppress(GitFailed):
            folder = next(filter(os.path.isdir, path.parents))
            return cls(Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")))
        return None

    def find(self, revision: str) -> str | None:
        """The commit that a branch, a tag, `HEAD~2` or the like means."""
        with suppress(GitFailed):
            return self._ask("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
        return None

    def log(self, *words: str | Path) -> list[Commit]:
        """Oldest first, and each after its parents."""
        form = "--format=%H%x00%h%x00%P%x00%aN%x00%as%x00%s"
        fields = self._ask("log", "-z", "--topo-order", "--reverse", "--encoding=UTF-8", form, *words).split(
            "\0"
        )
        return [
            Commit(id_, short, parents.split(), _text(author), date, _text(subject))
            for id_, short, parents, author, date, subject in zip(*[iter(fields)] * 6, strict=False)
        ]

    def parents(self, commits: Collection[str]) -> dict[str, list[str]]:
        """Of those of these commits that it has, and of all their ancestors; each after its parents."""
        words = "rev-list", "--ignore-missing", "--topo-order", "--reverse", "--parents", "--stdin"
        lines = self._ask(*words, given="".join(f"{commit}\n" for commit in commits)).splitlines()
        return {commit: parents for commit, *parents in map(str.split, lines)}

    def tracked(self, paths: Sequence[Path]) -> set[Path]:
        return {
            self.root / name
            for name in _git(self.root, "ls-files", "-z", "--recurse-submodules", "--", *paths).split("\0")
            if name
        }

    def status(self, paths: Sequence[Path]) -> tuple[str | None, str, set[Path], bool]:
        """The commit and the branch that are checked out, which paths are ignored, and whether any other is edited."""
        words = "status", "-z", "--porcelain=2", "--branch", "--no-ahead-behind", "--no-renames"
        entries = self._ask(*words, "--ignored", "--untracked-files=all", "--", *paths).split("\0")
        told = dict(entry.split(" ", 2)[1:] for entry in entries if entry.startswith("# "))
        head = None if told["branch.oid"] == "(initial)" else told["branch.oid"]
        ignored = {self.root / entry[2:] for entry in entries if entry.startswith("! ")}
        return head, _text(told["branch.head"]), ignored, any(entry[:1] not in "#!" for entry in entries)

    def check_out(self, commit: str, folder: Path, index: Path) -> None:
        """Makes a folder hold a commit. With the same `index` again, only what differs is written."""
        folder.mkdir(parents=True, exist_ok=True)
        elsewhere = {"GIT_INDEX_FILE": str(index), "GIT_WORK_TREE": str(folder)}
        self._ask("read-tree", "--reset", "-u", commit, variables=elsewhere)
        if not (folder / ".gitmodules").exists():
            return
        for entry in self._ask("ls-files", "-z", "--stage", variables=elsewhere).split("\0"):
            if (found := SUBMODULE.fullmatch(entry)) and (self.root / found[2] / ".git").exists():
                own_index = Path(f"{index}-{found[2].replace('/', '%')}")
                Repository(self.root / found[2]).check_out(found[1], folder / found[2], own_index)

    def _ask(self, *words: str | Path, given: str = "", variables: dict[str, str] | None = None) -> str:
        known = (self._as_known(word) if isinstance(word, Path) else word for word in words)
        return _git(self.root, *known, given=given, variables=variables)

    def _as_known(self, path: Path) -> Path:
        """The history of a file in a submodule is that of the submodule."""
        inside = (folder for folder in reversed(path.parents) if self.root in folder.parents)
        return next((folder for folder in inside if (folder / ".git").exists()), path)


def user(folder: Path) -> str:
    """Who is at work here: the name that git would put on a commit, or else the account's."""
    with suppress(GitFailed):
        if name := (os.environ.get("GIT_AUTHOR_NAME") or _git(folder, "config", "user.name")).strip():
            return _text(name)
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return str(os.getuid())


def _git(folder: Path, *words: str | Path, given: str = "", variables: dict[str, str] | None = None) -> str:
    if not shutil.which("git"):
        raise GitFailed("git is not installed")
    settings = [word for setting in SETTINGS for word in ("-c", setting)]
    done = subprocess.run(
        ["git", "--no-optional-locks", "--literal-pathspecs", *settings, "-C", folder, *words],
        input=given.encode(),
        capture_output=True,
        env={name: value for name, value in os.environ.items() if name not in INHERITED} | (variables or {}),
    )
    if done.returncode:
        raise GitFailed(f"git {words[0]} failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout)


def _text(output: str) -> str:
    return os.fsencode(output).decode(errors="replace")
