-- The tables of format 1, which a new store starts from too. `docs/postgres.md` describes them.

CREATE TABLE threadle_store (
    format integer NOT NULL,
    identity uuid NOT NULL,
    vacuums bigint NOT NULL DEFAULT 0
);

-- `state` and `info` are the record. The other columns repeat what is searched or sorted by.
CREATE TABLE threadle_threads (
    id uuid PRIMARY KEY,
    family uuid NOT NULL,
    parent uuid,
    created_at_ms bigint NOT NULL,
    updated_at_ms bigint NOT NULL,
    archived boolean NOT NULL,
    cwd_hash bytea NOT NULL,
    external_id_hash bytea,
    state bytea NOT NULL,
    info bytea NOT NULL
);
CREATE UNIQUE INDEX ON threadle_threads (external_id_hash) WHERE external_id_hash IS NOT NULL;
CREATE INDEX ON threadle_threads (archived, created_at_ms, id);
CREATE INDEX ON threadle_threads (archived, updated_at_ms, id);
CREATE INDEX ON threadle_threads (cwd_hash, archived, created_at_ms, id);
CREATE INDEX ON threadle_threads (cwd_hash, archived, updated_at_ms, id);
CREATE INDEX ON threadle_threads (parent, created_at_ms, id) WHERE parent IS NOT NULL;
CREATE INDEX ON threadle_threads (parent, updated_at_ms, id) WHERE parent IS NOT NULL;
CREATE INDEX ON threadle_threads (family, created_at_ms, id);

CREATE TABLE threadle_lanes (
    thread uuid,
    lane bigint,
    parent_thread uuid,
    parent_lane bigint,
    parent_depth bigint,
    place bytea NOT NULL,
    PRIMARY KEY (thread, lane)
);
CREATE INDEX ON threadle_lanes (parent_thread, parent_lane, parent_depth)
    WHERE parent_thread IS NOT NULL;

CREATE TABLE threadle_entries (
    thread uuid,
    lane bigint,
    depth bigint,
    entry bytea NOT NULL,
    PRIMARY KEY (thread, lane, depth)
);
-- Bodies come compressed.
ALTER TABLE threadle_entries ALTER entry SET STORAGE EXTERNAL;
-- The planner's samples would keep copies of text that has been redacted.
ALTER TABLE threadle_entries ALTER entry SET STATISTICS 0;
ALTER TABLE threadle_threads ALTER info SET STATISTICS 0;

CREATE TABLE threadle_keys (
    thread uuid,
    lane bigint,
    depth bigint,
    scope bigint,
    family uuid NOT NULL,
    key bytea,
    PRIMARY KEY (thread, lane, depth, key, scope)
);
CREATE INDEX ON threadle_keys (family, key, scope);

CREATE TABLE threadle_changes (
    thread uuid,
    seq bigint,
    change bytea NOT NULL,
    PRIMARY KEY (thread, seq)
);

CREATE TABLE threadle_sweeps (
    thread uuid PRIMARY KEY,
    family uuid NOT NULL
);

-- Transactions do not commit in the order in which they draw numbers, so a reader of such numbers
-- could skip one. A write lands here, and gets its place in the journal once it has committed.
CREATE TABLE threadle_inbox (
    number bigint GENERATED ALWAYS AS IDENTITY,
    token uuid NOT NULL,
    node uuid NOT NULL,
    thread uuid NOT NULL,
    forked_from uuid,
    seq_before bigint NOT NULL,
    seq bigint NOT NULL,
    deed text NOT NULL
);

CREATE TABLE threadle_journal (LIKE threadle_inbox, PRIMARY KEY (number));

CREATE TABLE threadle_nodes (
    id uuid PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    -- Since when it has been in touch without a break.
    steady_since timestamptz NOT NULL,
    -- The families that its ephemeral forks stand on.
    holds uuid[] NOT NULL DEFAULT '{}',
    -- Set during a backup, a restore or a verify.
    holds_all boolean NOT NULL DEFAULT false
);
