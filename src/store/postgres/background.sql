-- What no request waits for. A migration installs this file with `functions.sql`.

-- One bounded step of trimming the journal. Returns how many numbers are still to be trimmed.
-- Recent writes stay for the nodes that lag, and each thread's last for a new search index.
CREATE OR REPLACE FUNCTION threadle_trim_journal() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    recent CONSTANT bigint := 100000;
    step CONSTANT bigint := 10000;
    goal CONSTANT bigint := (SELECT coalesce(max(number), 0) FROM threadle_journal) - recent;
    done bigint;
    reached bigint;
BEGIN
    PERFORM threadle_check_format();
    SELECT journal_trimmed INTO done FROM threadle_store WHERE journal_trimmed < goal FOR UPDATE;
    IF NOT FOUND THEN RETURN 0; END IF;
    -- A vacuum of format 1 may have left long gaps.
    SELECT max(number) INTO reached FROM (
        SELECT number FROM threadle_journal WHERE number > done AND number <= goal
        ORDER BY number LIMIT step) batch;
    reached := coalesce(reached, goal);

    DELETE FROM threadle_journal old USING (
        SELECT thread, max(number) + (NOT EXISTS (SELECT FROM threadle_threads WHERE id = thread))::integer AS kept
        FROM threadle_journal WHERE number > done AND number <= reached GROUP BY thread) latest
    WHERE old.thread = latest.thread AND old.number < latest.kept;
    UPDATE threadle_store SET journal_trimmed = reached;
    RETURN goal - reached;
END $$;

-- One bounded step of removing what a deleted thread left. False means that there is none to take.
CREATE OR REPLACE FUNCTION threadle_sweep(_node uuid, _spared uuid[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    step CONSTANT bigint := 2048;
    job threadle_sweeps;
    own threadle_lanes;
    held bigint;
    kept bigint;
BEGIN
    PERFORM threadle_check_format();
    IF NOT EXISTS (SELECT FROM threadle_sweeps) THEN RETURN false; END IF;
    -- Two sweeps at once could each leave a lane for the other to remove.
    PERFORM threadle_take_turn('threadle_sweeps');
    SELECT * INTO job FROM threadle_sweeps s
    WHERE s.family <> ALL (_spared)
        AND NOT EXISTS (
            SELECT FROM threadle_nodes n
            WHERE n.id <> _node AND (s.family = ANY (n.holds) OR n.holds_all))
    LIMIT 1;
    IF NOT FOUND THEN RETURN false; END IF;

    -- A backup may have brought the thread back.
    DELETE FROM threadle_sweeps
    WHERE thread = job.thread AND EXISTS (SELECT FROM threadle_threads WHERE id = job.thread);
    IF FOUND THEN RETURN true; END IF;

    DELETE FROM threadle_changes
    WHERE thread = job.thread
        AND seq > (SELECT max(seq) - step FROM threadle_changes WHERE thread = job.thread);
    IF FOUND THEN RETURN true; END IF;

    -- Newest first, since a lane can hold only older ones.
    FOR own IN SELECT * FROM threadle_lanes WHERE thread = job.thread ORDER BY lane DESC LOOP
        SELECT max(parent_depth) INTO held FROM threadle_lanes
        WHERE parent_thread = own.thread AND parent_lane = own.lane;
        SELECT greatest(held, max(depth) - step) INTO kept FROM threadle_entries
        WHERE thread = own.thread AND lane = own.lane;

        DELETE FROM threadle_keys WHERE thread = own.thread AND lane = own.lane AND depth > kept;
        DELETE FROM threadle_entries WHERE thread = own.thread AND lane = own.lane AND depth > kept;
        IF FOUND THEN RETURN true; END IF;

        IF held IS NULL THEN
            DELETE FROM threadle_lanes WHERE thread = own.thread AND lane = own.lane;
            INSERT INTO threadle_sweeps
            SELECT own.parent_thread, job.family
            WHERE own.parent_thread IS NOT NULL
                AND NOT EXISTS (SELECT FROM threadle_threads WHERE id = own.parent_thread)
            ON CONFLICT DO NOTHING;
            RETURN true;
        END IF;
    END LOOP;
    DELETE FROM threadle_sweeps WHERE thread = job.thread;
    RETURN true;
END $$;

-- Whether a node's own connection is open. It holds this lock for as long as it is.
CREATE OR REPLACE FUNCTION threadle_is_connected(_node uuid) RETURNS boolean LANGUAGE sql AS $$
    SELECT NOT pg_try_advisory_xact_lock_shared(uuid_hash_extended(_node, 0))
$$;

-- A node's sign of life. It also strikes off the nodes that have given none, but counts only time
-- in which it was in touch itself: an outage of the database is nobody's death.
CREATE OR REPLACE FUNCTION threadle_beat(_node uuid, _reconnected boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    moment CONSTANT timestamptz := clock_timestamp();
    steady timestamptz;
BEGIN
    PERFORM pg_try_advisory_lock(uuid_hash_extended(_node, 0));
    INSERT INTO threadle_nodes AS n VALUES (_node, moment, moment)
    ON CONFLICT (id) DO UPDATE
    SET seen_at = moment,
        steady_since = CASE WHEN _reconnected OR n.seen_at < moment - interval '3 seconds'
                            THEN moment ELSE n.steady_since END
    RETURNING steady_since INTO steady;

    DELETE FROM threadle_nodes
    WHERE id <> _node AND greatest(seen_at, steady) < moment -
        CASE WHEN threadle_is_connected(id) THEN interval '20 seconds' ELSE interval '5 seconds' END;
END $$;
