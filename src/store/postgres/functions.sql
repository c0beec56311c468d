-- Each write is one call, so it takes one round trip, and no lock waits on a client.
-- A migration installs this file whenever it raises the format.

-- Refuses a node of another format, which each connection names. A migration locks the table
-- that this reads, so it waits for the writes that have passed.
CREATE OR REPLACE FUNCTION threadle_check_format() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored CONSTANT text := (SELECT format FROM threadle_store);
BEGIN
    IF current_setting('threadle.format', true) IS DISTINCT FROM stored THEN
        RAISE 'the store now has format version %, so this node must be upgraded', stored
        USING ERRCODE = 'TH001', DETAIL = stored;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION threadle_admit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM threadle_check_format();
    RETURN NULL;
END $$;

-- Lets one transaction at a time do the job that a table stands for.
CREATE OR REPLACE FUNCTION threadle_take_turn(job regclass) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(job::oid::integer, 0)
$$;

-- Rows come as one array a column. Those that are there already are replaced.
CREATE OR REPLACE FUNCTION threadle_add_history(
    _family uuid,
    _lane_threads uuid[], _lanes bigint[], _places bytea[],
    _parent_threads uuid[], _parent_lanes bigint[], _parent_depths bigint[],
    _entry_threads uuid[], _entry_lanes bigint[], _entry_depths bigint[], _entries bytea[],
    _key_entries bigint[], _keys bytea[], _scopes bigint[],
    _change_threads uuid[], _seqs bigint[], _changes bytea[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF cardinality(_lanes) > 0 THEN
        INSERT INTO threadle_lanes
        SELECT * FROM unnest(_lane_threads, _lanes, _parent_threads, _parent_lanes, _parent_depths, _places)
        ON CONFLICT (thread, lane) DO UPDATE
        SET (parent_thread, parent_lane, parent_depth, place) =
            (excluded.parent_thread, excluded.parent_lane, excluded.parent_depth, excluded.place);
    END IF;
    INSERT INTO threadle_entries
    SELECT * FROM unnest(_entry_threads, _entry_lanes, _entry_depths, _entries)
    ON CONFLICT (thread, lane, depth) DO UPDATE SET entry = excluded.entry;
    INSERT INTO threadle_keys
    SELECT _entry_threads[entry], _entry_lanes[entry], _entry_depths[entry], scope, _family, key
    FROM unnest(_key_entries, _keys, _scopes) AS k (entry, key, scope)
    ON CONFLICT DO NOTHING;
    INSERT INTO threadle_changes
    SELECT * FROM unnest(_change_threads, _seqs, _changes)
    ON CONFLICT (thread, seq) DO UPDATE SET change = excluded.change;
END $$;

-- False means a conflict, and then nothing has changed.
CREATE OR REPLACE FUNCTION threadle_commit(
    _token uuid, _node uuid, _thread uuid, _forked_from uuid,
    _seq_before bigint, _seq bigint, _deed text, _state_before bytea, _family uuid,
    _source uuid, _parent uuid, _created_at_ms bigint, _updated_at_ms bigint, _archived boolean,
    _cwd_hash bytea, _external_id_hash bytea, _state bytea, _info bytea,
    _lane_threads uuid[], _lanes bigint[], _places bytea[],
    _parent_threads uuid[], _parent_lanes bigint[], _parent_depths bigint[],
    _entry_threads uuid[], _entry_lanes bigint[], _entry_depths bigint[], _entries bytea[],
    _key_entries bigint[], _keys bytea[], _scopes bigint[],
    _change_threads uuid[], _seqs bigint[], _changes bytea[],
    _redacted_threads uuid[], _redacted_lanes bigint[], _redacted_depths bigint[], _redacted bytea[]
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM threadle_check_format();
    IF _source IS NOT NULL THEN
        -- The source's deletion now waits for this fork, so no sweep can miss its lane.
        PERFORM FROM threadle_threads WHERE id = _source FOR KEY SHARE;
        IF NOT FOUND THEN RETURN false; END IF;
    END IF;

    IF _state_before IS NULL THEN
        INSERT INTO threadle_threads
        VALUES (_thread, _family, _parent, _created_at_ms, _updated_at_ms, _archived,
                _cwd_hash, _external_id_hash, _state, _info)
        ON CONFLICT DO NOTHING;
    ELSE
        UPDATE threadle_threads
        SET parent = _parent, created_at_ms = _created_at_ms, updated_at_ms = _updated_at_ms,
            archived = _archived, cwd_hash = _cwd_hash, state = _state, info = coalesce(_info, info)
        WHERE id = _thread AND state = _state_before;
    END IF;
    IF NOT FOUND THEN RETURN false; END IF;

    PERFORM threadle_add_history(
        _family, _lane_threads, _lanes, _places, _parent_threads, _parent_lanes, _parent_depths,
        _entry_threads, _entry_lanes, _entry_depths, _entries, _key_entries, _keys, _scopes,
        _change_threads, _seqs, _changes);
    IF cardinality(_redacted) > 0 THEN
        -- An entry that a sweep has removed matches nothing, and stays removed.
        UPDATE threadle_entries e SET entry = r.entry
        FROM unnest(_redacted_threads, _redacted_lanes, _redacted_depths, _redacted)
            AS r (thread, lane, depth, entry)
        WHERE (e.thread, e.lane, e.depth) = (r.thread, r.lane, r.depth);
    END IF;
    INSERT INTO threadle_inbox
    VALUES (DEFAULT, _token, _node, _thread, _forked_from, _seq_before, _seq, _deed);
    RETURN true;
END $$;

-- Lists a thread under these tags and no others. It follows a commit, whose row lock it needs.
CREATE OR REPLACE FUNCTION threadle_tag(
    _thread uuid, _tags bigint[], _archived boolean, _created_at_ms bigint, _updated_slot bigint
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM threadle_tags WHERE thread = _thread;
    INSERT INTO threadle_tags
    SELECT _thread, unnest(_tags), _archived, _created_at_ms, _updated_slot;
    RETURN true;
END $$;

-- A null value removes its row. False means that the expected row is not there.
CREATE OR REPLACE FUNCTION threadle_write_rows(
    _expected_key bytea, _expected bytea, _keys bytea[], _values bytea[]
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM threadle_check_format();
    PERFORM pg_advisory_xact_lock('threadle_rows'::regclass::oid::integer, get_byte(_expected_key, 0));
    IF (SELECT value FROM threadle_rows WHERE key = _expected_key) IS DISTINCT FROM _expected THEN
        RETURN false;
    END IF;
    DELETE FROM threadle_rows WHERE key = ANY (_keys);
    INSERT INTO threadle_rows
    SELECT * FROM unnest(_keys, _values) AS written (key, value) WHERE value IS NOT NULL;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION threadle_restore(
    _token uuid, _node uuid, _family uuid,
    _lane_threads uuid[], _lanes bigint[], _places bytea[],
    _parent_threads uuid[], _parent_lanes bigint[], _parent_depths bigint[],
    _entry_threads uuid[], _entry_lanes bigint[], _entry_depths bigint[], _entries bytea[],
    _key_entries bigint[], _keys bytea[], _scopes bigint[],
    _change_threads uuid[], _seqs bigint[], _changes bytea[]
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM threadle_check_format();
    PERFORM threadle_take_turn('threadle_sweeps');
    PERFORM threadle_add_history(
        _family, _lane_threads, _lanes, _places, _parent_threads, _parent_lanes, _parent_depths,
        _entry_threads, _entry_lanes, _entry_depths, _entries, _key_entries, _keys, _scopes,
        _change_threads, _seqs, _changes);
    INSERT INTO threadle_inbox (token, node, thread, seq_before, seq, deed)
    SELECT DISTINCT _token, _node, unnest(_lane_threads || _entry_threads), 0, 0, 'extended';
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION threadle_delete(
    _token uuid, _node uuid, _thread uuid, _forked_from uuid,
    _seq_before bigint, _seq bigint, _deed text, _state_before bytea, _family uuid
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM threadle_check_format();
    DELETE FROM threadle_threads WHERE id = _thread AND state = _state_before;
    IF NOT FOUND THEN RETURN false; END IF;
    DELETE FROM threadle_tags WHERE thread = _thread;
    INSERT INTO threadle_sweeps VALUES (_thread, _family) ON CONFLICT DO NOTHING;
    INSERT INTO threadle_inbox
    VALUES (DEFAULT, _token, _node, _thread, _forked_from, _seq_before, _seq, _deed);
    RETURN true;
END $$;

-- Follows a deletion.
CREATE OR REPLACE FUNCTION threadle_note_owner(_token uuid, _owner bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE threadle_inbox SET owner = _owner WHERE token = _token;
    RETURN true;
END $$;

-- Moves the writes that have committed to the journal, and wakes the nodes. NOTIFY is here and not
-- in each write, because transactions that notify commit one at a time and share no sync.
CREATE OR REPLACE FUNCTION threadle_file_inbox() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM threadle_inbox) THEN RETURN; END IF;
    PERFORM threadle_check_format();
    PERFORM threadle_take_turn('threadle_journal');
    WITH filed AS (DELETE FROM threadle_inbox RETURNING *)
    INSERT INTO threadle_journal
    SELECT (SELECT coalesce(max(number), 0) FROM threadle_journal) + row_number() OVER (ORDER BY number),
           token, node, thread, forked_from, seq_before, seq, deed, owner
    FROM filed;
    IF FOUND THEN NOTIFY threadle; END IF;
END $$;
