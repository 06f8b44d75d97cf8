"""Summaries: what the pages have worked out from the matches. Any of them may be deleted at any time."""

from sqlalchemy import Connection, Row, delete, insert, select

from db.schema import summaries


def get(connection: Connection, key: str) -> Row | None:
    return connection.execute(select(summaries).where(summaries.c.key == key)).first()


def put(connection: Connection, key: str, last_match_id: int, content: bytes) -> None:
    connection.execute(delete(summaries).where(summaries.c.key == key))
    connection.execute(insert(summaries).values(key=key, last_match_id=last_match_id, content=content))
