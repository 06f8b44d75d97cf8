"""The commands of `farm`, and those that its messages give the user to run.

A message spells one between backticks, or at the end of a line, after a colon. It leaves out `--db`, which is added
when the message is shown: a stored one may be read from a copy of its database.
"""

import re

# The sections of the help, in order.
TASKS = {
    "Start": ("games", "new", "play", "check"),
    "Find out which is stronger": ("compare", "tournament", "league", "ratings", "ablate"),
    "Tune constants": ("sweep", "tune", "climb"),
    "See why": ("matches", "replay", "serve", "report"),
    "Keep versions": ("add", "versions", "show", "diff", "export", "rename", "retire"),
    "Run unattended": ("runs", "wait", "stop", "resume", "up", "down"),
    "Look after the database": ("results", "import", "pools", "backup", "delete"),
}
WITHOUT_DATABASE = ("up", "down")
WHOLE_ALONE = ("runs", "resume", "wait", "serve", "report")  # any other name, by itself, is only a mention
_NAMES = "|".join(name for names in TASKS.values() for name in names if name not in WITHOUT_DATABASE)
_COMMAND = rf"farm (?:(?:{_NAMES}) [^`\n]+|{'|'.join(WHOLE_ALONE)})"
IN_MESSAGE = re.compile(rf"(?<=`){_COMMAND}(?=`)|(?<=: ){_COMMAND}$", re.MULTILINE)
IN_PAGE = re.compile(rf"(?<=<code>)farm (?:{_NAMES})\b[^<\n]*(?=</code>)")


def with_database(text: str, option: str, commands: re.Pattern = IN_MESSAGE) -> str:
    """`option` is such as ` --db other.db`, or empty."""
    if not option:
        return text
    return commands.sub(lambda found: found[0] if " --db " in found[0] else found[0] + option, text)
