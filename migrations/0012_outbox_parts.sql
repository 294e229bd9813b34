-- The rest of an outbox object's text, after its payload. The catalogue's archive is written and
-- sent a part at a time, so that the finaliser's memory does not grow with it.
CREATE TABLE kevctl_outbox_part (
    run_id uuid NOT NULL REFERENCES kevctl_run ON DELETE CASCADE,
    key    text NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    text   text NOT NULL,
    PRIMARY KEY (run_id, key, number)
);
