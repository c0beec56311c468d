-- Without an identity, a table in a publication takes no update and no deletion.
ALTER TABLE threadle_inbox REPLICA IDENTITY FULL;

ALTER TABLE threadle_store
    ADD steps_done integer NOT NULL DEFAULT 0,
    -- Up to this number, the journal holds only the last write of each thread that exists.
    ADD journal_trimmed bigint NOT NULL DEFAULT 0;

-- An older node can neither join again, nor take the hold that a backup needs.
CREATE TRIGGER admit BEFORE INSERT OR UPDATE ON threadle_nodes EXECUTE FUNCTION threadle_admit();

CREATE TABLE threadle_redactions (id uuid PRIMARY KEY, note text NOT NULL);
ALTER TABLE threadle_redactions ALTER note SET STATISTICS 0;
CREATE TRIGGER admit BEFORE INSERT OR UPDATE OR DELETE ON threadle_redactions
    EXECUTE FUNCTION threadle_admit();

CREATE TABLE threadle_bindings (
    key bytea PRIMARY KEY, thread uuid NOT NULL, driven boolean NOT NULL, details text);
CREATE INDEX ON threadle_bindings (thread);
ALTER TABLE threadle_bindings ALTER details SET STATISTICS 0;
CREATE TRIGGER admit BEFORE INSERT OR UPDATE OR DELETE ON threadle_bindings
    EXECUTE FUNCTION threadle_admit();
