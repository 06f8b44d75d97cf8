CREATE TABLE farm_schema (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT farm_schema_pkc PRIMARY KEY (version_num)
);

CREATE TABLE causes (
    match_id BIGINT NOT NULL,
    seat SMALLINT NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (match_id, seat)
);

CREATE TABLE code (
    id BIGSERIAL NOT NULL,
    hash TEXT NOT NULL,
    entry TEXT NOT NULL,
    recipe JSON,
    declared JSON NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (hash)
);

CREATE TABLE logs (
    match_id BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (match_id)
);

CREATE TABLE matches (
    id BIGINT NOT NULL,
    round_id BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    facts TEXT,
    PRIMARY KEY (id)
);

CREATE TABLE rounds (
    id BIGINT NOT NULL,
    run_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    pool_id BIGINT NOT NULL,
    seed BIGINT,
    purpose TEXT NOT NULL,
    paired BOOLEAN NOT NULL,
    repeatable BOOLEAN NOT NULL,
    matches SMALLINT NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (run_id, number)
);

CREATE TABLE seats (
    match_id BIGINT NOT NULL,
    seat SMALLINT NOT NULL,
    version_id BIGINT NOT NULL,
    score DOUBLE PRECISION,
    rank SMALLINT NOT NULL,
    status TEXT NOT NULL,
    cpu_seconds DOUBLE PRECISION,
    turns INTEGER NOT NULL,
    PRIMARY KEY (match_id, seat)
);

CREATE TABLE summaries (
    key TEXT NOT NULL,
    last_match_id BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (key)
);

CREATE TABLE files (
    code_id BIGINT NOT NULL,
    path TEXT NOT NULL,
    executable BOOLEAN NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (code_id, path),
    FOREIGN KEY(code_id) REFERENCES code (id)
);

CREATE TABLE pools (
    id BIGSERIAL NOT NULL,
    hash TEXT NOT NULL,
    game TEXT NOT NULL,
    rules TEXT NOT NULL,
    options JSON NOT NULL,
    definition JSON NOT NULL,
    code_id BIGINT,
    PRIMARY KEY (id),
    FOREIGN KEY(code_id) REFERENCES code (id),
    UNIQUE (hash)
);

CREATE TABLE runs (
    id BIGSERIAL NOT NULL,
    kind TEXT NOT NULL,
    pool_id BIGINT NOT NULL,
    seed BIGINT NOT NULL,
    method INTEGER NOT NULL,
    arguments JSON NOT NULL,
    title TEXT NOT NULL,
    state TEXT NOT NULL,
    headline TEXT,
    conclusion JSON,
    error TEXT,
    planned_games BIGINT NOT NULL,
    rounds BIGINT NOT NULL,
    games BIGINT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    core_seconds DOUBLE PRECISION NOT NULL,
    started TIMESTAMP WITHOUT TIME ZONE NOT NULL,
    updated TIMESTAMP WITHOUT TIME ZONE NOT NULL,
    driver TEXT,
    stop_asked BOOLEAN NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(pool_id) REFERENCES pools (id)
);

CREATE TABLE versions (
    id BIGSERIAL NOT NULL,
    game TEXT NOT NULL,
    hash TEXT NOT NULL,
    code_id BIGINT NOT NULL,
    constants JSON NOT NULL,
    revision TEXT NOT NULL,
    origin TEXT NOT NULL,
    trial BOOLEAN NOT NULL,
    retired BOOLEAN NOT NULL,
    parent_id BIGINT,
    run_id BIGINT,
    git_commit TEXT,
    note TEXT,
    added TIMESTAMP WITHOUT TIME ZONE NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(code_id) REFERENCES code (id),
    FOREIGN KEY(parent_id) REFERENCES versions (id),
    FOREIGN KEY(run_id) REFERENCES runs (id),
    UNIQUE (game, hash)
);

CREATE INDEX ix_versions_trial ON versions (trial);

CREATE TABLE names (
    game TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    version_id BIGINT NOT NULL,
    PRIMARY KEY (game, name),
    FOREIGN KEY(version_id) REFERENCES versions (id)
);
