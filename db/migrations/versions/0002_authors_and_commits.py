"""Release 0.2.0: authors, where in git a version was met, what code reads, joined pools, and a run's pace."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("code", sa.Column("notes", sa.JSON(none_as_null=True)))
    op.add_column("code", sa.Column("draft", sa.Text()))
    op.create_index("ix_code_draft", "code", ["draft"])
    op.add_column("pools", sa.Column("joined_id", Id))
    op.add_column("runs", sa.Column("author", sa.Text()))
    op.add_column("runs", sa.Column("pace", sa.Double()))
    op.add_column("runs", sa.Column("seconds_left", sa.JSON(none_as_null=True)))
    op.add_column("versions", sa.Column("author", sa.Text()))
    op.create_table(
        "commits",
        sa.Column("version_id", Id, sa.ForeignKey("versions.id"), primary_key=True),
        sa.Column("origin", sa.Text(), primary_key=True),
        sa.Column("git_commit", sa.Text(), primary_key=True),
        sa.Column("edited_on", sa.Text(), primary_key=True),
    )
