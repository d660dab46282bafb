-- Times and durations are milliseconds; times count from 1970 UTC.

-- One row. `next_job_id` keeps ids from being used again once their jobs are removed.
CREATE TABLE queue (
  next_job_id  INTEGER NOT NULL,
  paused       TEXT,    -- why, when the whole queue is paused
  backed_up_ms INTEGER  -- set only in a backup, until a daemon opens it
) STRICT;
INSERT INTO queue (next_job_id) VALUES (1);

-- What must outlast a restart for each destination, and its count of jobs in each state.
CREATE TABLE destinations (
  id               INTEGER PRIMARY KEY,
  name             TEXT NOT NULL,
  pending          INTEGER NOT NULL,
  sending          INTEGER NOT NULL,
  succeeded        INTEGER NOT NULL,
  dead             INTEGER NOT NULL,
  cancelled        INTEGER NOT NULL,
  staged           INTEGER NOT NULL,
  paused           INTEGER NOT NULL,
  hold             TEXT,              -- why it is held
  held_credentials BLOB,              -- a digest of the credentials that were refused
  wait_until_ms    INTEGER NOT NULL,  -- the wait that the server asked for
  rate_next_us     INTEGER NOT NULL,
  circuit_openings INTEGER NOT NULL,  -- in a row; 0 when closed
  circuit_probe_ms INTEGER NOT NULL,
  last_failure     TEXT
) STRICT;

-- Holds no secrets. schema/job.hpp describes the columns.
CREATE TABLE jobs (
  id                    INTEGER PRIMARY KEY,
  destination_id        INTEGER NOT NULL,
  state                 TEXT NOT NULL,
  lane                  INTEGER NOT NULL,  -- daemon/policy/lanes.hpp
  due_ms                INTEGER NOT NULL,
  deadline_ms           INTEGER NOT NULL,
  attempts              INTEGER NOT NULL,
  attempts_before_retry INTEGER NOT NULL,
  started_ms            INTEGER,
  first_sent_ms         INTEGER,
  finished_ms           INTEGER,
  behind                INTEGER NOT NULL,
  in_doubt              INTEGER NOT NULL,
  forced                INTEGER NOT NULL,
  verifying             INTEGER NOT NULL,
  accepted              INTEGER NOT NULL,
  status                INTEGER NOT NULL,
  reason                TEXT,
  detail                TEXT,
  delivery              TEXT,
  key_carrier           TEXT,
  key_name              TEXT,
  key_max_length        INTEGER,
  key_ttl_ms            INTEGER,
  key                   TEXT NOT NULL,
  method                TEXT NOT NULL,
  shown_url             TEXT,
  shown_headers         TEXT,
  body_size             INTEGER NOT NULL,
  origin                TEXT NOT NULL,
  to_name               TEXT,
  tag                   TEXT,
  order_name            TEXT,
  priority              INTEGER NOT NULL,
  webhook               INTEGER NOT NULL,
  follow_redirects      INTEGER NOT NULL,
  settings              TEXT,
  batch_id              INTEGER NOT NULL,
  created_ms            INTEGER NOT NULL,
  -- Room for what the first attempt adds: a row that outgrows its page splits it, which is slow.
  padding               BLOB DEFAULT (zeroblob(64))
) STRICT;
CREATE INDEX jobs_due ON jobs (destination_id, priority, lane, due_ms) WHERE state = 'pending';
CREATE INDEX jobs_deadline ON jobs (deadline_ms) WHERE state = 'pending' AND NOT verifying;
CREATE INDEX jobs_sending ON jobs (id) WHERE state = 'sending';
CREATE INDEX jobs_settled ON jobs (finished_ms) WHERE state = 'succeeded' OR state = 'cancelled';
CREATE INDEX jobs_order ON jobs (order_name)
  WHERE order_name IS NOT NULL AND (state = 'pending' OR state = 'sending' OR state = 'dead');

-- The request as submitted, secrets included. Deleted when its job succeeds or is cancelled.
CREATE TABLE requests (
  job_id  INTEGER PRIMARY KEY,
  url     TEXT,
  headers TEXT,
  body    BLOB
) STRICT;

-- Requests of settled jobs that a full disk kept from being erased: overwriting takes room.
CREATE TABLE unerased (job_id INTEGER PRIMARY KEY) STRICT;

-- A key outlives its job: `final_state` and `finished_ms` are set when the job is removed.
CREATE TABLE keys (
  key         TEXT NOT NULL,
  origin      TEXT NOT NULL,
  job_id      INTEGER NOT NULL,
  fingerprint BLOB NOT NULL,
  final_state TEXT,
  finished_ms INTEGER,
  PRIMARY KEY (key, origin)
) STRICT, WITHOUT ROWID;
CREATE INDEX keys_retired ON keys (finished_ms) WHERE finished_ms IS NOT NULL;

-- Keys that an operator replaced, which still lead to their job.
CREATE TABLE former_keys (
  job_id INTEGER NOT NULL,
  key    TEXT NOT NULL,
  PRIMARY KEY (job_id, key)
) STRICT, WITHOUT ROWID;

-- Attempts that have ended. The one in flight is its job's `sending` state.
CREATE TABLE attempts (
  job_id      INTEGER NOT NULL,
  number      INTEGER NOT NULL,
  started_ms  INTEGER NOT NULL,
  duration_ms INTEGER,
  outcome     TEXT NOT NULL,
  status      INTEGER NOT NULL,
  error       TEXT,
  PRIMARY KEY (job_id, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
  job_id INTEGER NOT NULL,
  at_ms  INTEGER NOT NULL,
  action TEXT NOT NULL,
  user   TEXT,
  note   TEXT
) STRICT;
CREATE INDEX events_job ON events (job_id);

-- The last reply to each job, as it came.
CREATE TABLE responses (
  job_id      INTEGER PRIMARY KEY,
  received_ms INTEGER NOT NULL,
  status      INTEGER NOT NULL,
  incomplete  TEXT,  -- why the body is not whole
  reusable    BLOB,  -- the request's fingerprint, for a good reply to a safe method
  echoes      TEXT,  -- where the body echoes a secret, as "start-end ..."
  headers     BLOB,
  body        BLOB
) STRICT;
CREATE INDEX responses_reusable ON responses (reusable, received_ms) WHERE reusable IS NOT NULL;

-- Public and stable: see docs/operating.md. Holds no secrets.
CREATE TABLE dead_letters (
  job_id      INTEGER PRIMARY KEY,
  key         TEXT NOT NULL,
  method      TEXT NOT NULL,
  url         TEXT,
  destination TEXT NOT NULL,
  tag         TEXT,
  reason      TEXT NOT NULL,
  detail      TEXT NOT NULL,
  status      INTEGER,
  attempts    INTEGER NOT NULL,
  in_doubt    INTEGER NOT NULL,
  died_at     TEXT NOT NULL  -- RFC 3339, UTC
) STRICT;
CREATE INDEX dead_letters_cause ON dead_letters (reason, status, destination, in_doubt, died_at);

CREATE TABLE batches (
  id             INTEGER PRIMARY KEY AUTOINCREMENT,
  phase          TEXT NOT NULL,
  touched_ms     INTEGER NOT NULL,
  dry_run        INTEGER NOT NULL,
  next_job_id    INTEGER NOT NULL,  -- its staged jobs are among the ids from here to last_job_id
  last_job_id    INTEGER NOT NULL,
  queued         INTEGER NOT NULL,
  known          INTEGER NOT NULL,
  unkeyed        INTEGER NOT NULL,  -- rows with an unsafe method and no key
  unkeyed_digest INTEGER NOT NULL,  -- of those rows, in any order
  failure        TEXT
) STRICT;
CREATE INDEX batches_phase ON batches (phase, touched_ms);

-- Refresh tokens that a provider rotated. `replaces` is a digest of the configured one.
CREATE TABLE refresh_tokens (
  replaces BLOB PRIMARY KEY,
  token    TEXT NOT NULL
) STRICT;

-- What has yet to be told to the alert URL.
CREATE TABLE alerts (
  subject  TEXT PRIMARY KEY,
  noun     TEXT,  -- what `count` counts, if the alert says so
  count    INTEGER NOT NULL,
  since_ms INTEGER NOT NULL
) STRICT;
