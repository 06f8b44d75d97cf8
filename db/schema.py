"""The tables. docs/database.md describes them for those who query them; a change needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

HEAD = "0002"  # the newest migration
REVISION_TABLE = "farm_schema"

Id = BigInteger().with_variant(Integer(), "sqlite")  # only INTEGER is SQLite's row id


def storable(text: str) -> str:
    """PostgreSQL holds no NUL, and neither database holds what is not UTF-8."""
    return text.replace("\0", "?").encode(errors="replace").decode()


class Prose(TypeDecorator):
    """Text for people to read, which may quote whatever a bot printed."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


metadata = MetaData()

code = Table(
    "code",
    metadata,
    Column("id", Id, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("entry", Text, nullable=False),
    Column("recipe", JSON(none_as_null=True)),
    Column("declared", JSON, nullable=False),
    Column("notes", JSON(none_as_null=True)),
    Column("draft", Text, index=True),
)

files = Table(
    "files",
    metadata,
    Column("code_id", Id, ForeignKey("code.id"), primary_key=True),
    Column("path", Text, primary_key=True),
    Column("executable", Boolean, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

pools = Table(
    "pools",
    metadata,
    Column("id", Id, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("game", Text, nullable=False),
    Column("rules", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("definition", JSON, nullable=False),
    Column("code_id", Id, ForeignKey("code.id")),
    Column("joined_id", Id),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("pool_id", Id, ForeignKey("pools.id"), nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("method", Integer, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("title", Prose, nullable=False),
    Column("state", Text, nullable=False),
    Column("headline", Prose),
    Column("conclusion", JSON(none_as_null=True)),
    Column("error", Prose),
    Column("planned_games", BigInteger, nullable=False),
    Column("rounds", BigInteger, nullable=False),
    Column("games", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("core_seconds", Double, nullable=False),
    Column("started", DateTime, nullable=False),
    Column("updated", DateTime, nullable=False),
    Column("driver", Text),
    Column("stop_asked", Boolean, nullable=False),
    Column("author", Prose),
    Column("pace", Double),
    Column("seconds_left", JSON(none_as_null=True)),
)

versions = Table(
    "versions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("game", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Column("code_id", Id, ForeignKey("code.id"), nullable=False),
    Column("constants", JSON, nullable=False),
    Column("revision", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("trial", Boolean, nullable=False, index=True),
    Column("retired", Boolean, nullable=False),
    Column("parent_id", Id, ForeignKey("versions.id")),
    Column("run_id", Id, ForeignKey("runs.id")),
    Column("git_commit", Text),
    Column("note", Prose),
    Column("added", DateTime, nullable=False),
    Column("author", Prose),
    UniqueConstraint("game", "hash"),
)

commits = Table(
    "commits",
    metadata,
    Column("version_id", Id, ForeignKey("versions.id"), primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("git_commit", Text, primary_key=True),
    Column("edited_on", Text, primary_key=True),
)

names = Table(
    "names",
    metadata,
    Column("game", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("version_id", Id, ForeignKey("versions.id"), nullable=False),
)

# The big tables have no foreign keys: checking them would halve the rate of writing, and their one writer
# stores each round whole.
rounds = Table(
    "rounds",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # that of its first match
    Column("run_id", Id, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("pool_id", Id, nullable=False),
    Column("seed", BigInteger),
    Column("purpose", Text, nullable=False),
    Column("paired", Boolean, nullable=False),
    Column("repeatable", Boolean, nullable=False),
    Column("matches", SmallInteger, nullable=False),
    UniqueConstraint("run_id", "number"),
)

matches = Table(
    "matches",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("round_id", Id, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("facts", Text),
)

seats = Table(
    "seats",
    metadata,
    Column("match_id", Id, primary_key=True),
    Column("seat", SmallInteger, primary_key=True),
    Column("version_id", Id, nullable=False),
    Column("score", Double),
    Column("rank", SmallInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("cpu_seconds", Double),
    Column("turns", Integer, nullable=False),
    sqlite_with_rowid=False,
)

causes = Table(
    "causes",
    metadata,
    Column("match_id", Id, primary_key=True),
    Column("seat", SmallInteger, primary_key=True),
    Column("cause", Text, nullable=False),
)

logs = Table(
    "logs",
    metadata,
    Column("match_id", Id, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

summaries = Table(
    "summaries",
    metadata,
    Column("key", Text, primary_key=True),
    Column("last_match_id", Id, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
