-- One row for each tag of each thread. `updated_slot` is `updated_at_ms` in steps of 256.
CREATE TABLE threadle_tags (
    thread uuid NOT NULL,
    tag bigint NOT NULL,
    archived boolean NOT NULL,
    created_at_ms bigint NOT NULL,
    updated_slot bigint NOT NULL,
    PRIMARY KEY (thread, tag)
);
CREATE INDEX ON threadle_tags (tag, archived, created_at_ms, thread);
CREATE INDEX ON threadle_tags (tag, archived, updated_slot, thread);

-- The tables of usage and of tokens, each under its letter.
CREATE TABLE threadle_rows (key bytea PRIMARY KEY, value bytea NOT NULL);
ALTER TABLE threadle_rows ALTER value SET STATISTICS 0;

-- For a deletion, the digest of the thread's owner, which says who may hear of it.
ALTER TABLE threadle_inbox ADD owner bytea;
ALTER TABLE threadle_journal ADD owner bytea;
