/**
 * A database's format is the number of these that it has had. A released one is never edited, not even its comments:
 * add the next.
 *
 * waited.ts explains the columns of the `waited` table with an example, and history-index.ts the `event_` tables.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE progress (last_episode INTEGER NOT NULL, last_time INTEGER NOT NULL);
  INSERT INTO progress VALUES (0, 0);

  -- A live session is on the board or has something due, and is loaded at start.
  CREATE TABLE sessions (key TEXT PRIMARY KEY, live INTEGER NOT NULL, at INTEGER NOT NULL, facts TEXT NOT NULL);
  CREATE INDEX sessions_gone ON sessions (at) WHERE live = 0;

  CREATE TABLE machines (name TEXT PRIMARY KEY, facts TEXT NOT NULL);

  CREATE TABLE report_ids (key TEXT NOT NULL, id TEXT NOT NULL, at INTEGER NOT NULL, UNIQUE (key, id));

  CREATE TABLE waits (
    handle TEXT PRIMARY KEY, key TEXT NOT NULL, id TEXT NOT NULL, next TEXT, state TEXT NOT NULL, at INTEGER NOT NULL
  );

  CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL, destination TEXT NOT NULL, key TEXT NOT NULL, alert TEXT NOT NULL,
    state TEXT NOT NULL, at INTEGER NOT NULL
  );

  CREATE TABLE events (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, key TEXT NOT NULL, machine TEXT NOT NULL, agent TEXT NOT NULL,
    project TEXT, type TEXT NOT NULL, action TEXT NOT NULL, status TEXT NOT NULL, reason TEXT,
    episode INTEGER NOT NULL, task TEXT, message TEXT, ref TEXT, detail TEXT
  );

  -- The index of events, built in blocks apart from their commits: docs/adr/0001-storage.md says why.
  CREATE TABLE event_blocks (
    last_event INTEGER PRIMARY KEY, first_event INTEGER NOT NULL, earliest INTEGER NOT NULL, latest INTEGER NOT NULL
  );
  -- A name's term is three private-use characters: exactly one trigram.
  CREATE TABLE event_names (
    id INTEGER PRIMARY KEY, field TEXT NOT NULL, name TEXT NOT NULL, last_event INTEGER NOT NULL,
    term TEXT AS (char(0xE000 + (id >> 24), 0xE000 + (id >> 12 & 0xFFF), 0xE000 + (id & 0xFFF))),
    UNIQUE (field, name)
  );
  CREATE INDEX event_names_by_use ON event_names (field, last_event);
  CREATE VIRTUAL TABLE event_search USING fts5 (
    text, of_era, of_key, of_machine, of_agent, of_project, of_type, of_action, of_status,
    tokenize = trigram, content = '', detail = none, columnsize = 0
  );

  -- Episodes that are over, cut at each midnight UTC.
  CREATE TABLE spans (
    ended INTEGER NOT NULL, episode INTEGER NOT NULL, began INTEGER NOT NULL, key TEXT NOT NULL, type TEXT NOT NULL,
    PRIMARY KEY (ended, episode)
  ) WITHOUT ROWID;

  -- The waits for the person that began and ended in a quarter of an hour. ms sums how far into it the ends were, less the beginnings.
  CREATE TABLE waited (
    quarter INTEGER NOT NULL, project TEXT NOT NULL, began INTEGER NOT NULL, ended INTEGER NOT NULL, ms INTEGER NOT NULL,
    PRIMARY KEY (quarter, project)
  ) WITHOUT ROWID;

  CREATE TABLE tokens (
    name TEXT PRIMARY KEY, kind TEXT NOT NULL, hash TEXT NOT NULL, parent TEXT, history INTEGER NOT NULL,
    created_at INTEGER NOT NULL
  );
  `,
  `
  -- serial names the news that an alert tells. refusal is JSON: why its last attempt was refused.
  ALTER TABLE outbox ADD COLUMN serial INTEGER;
  ALTER TABLE outbox ADD COLUMN is_over INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE outbox ADD COLUMN refusal TEXT;

  -- Small values of which a gateway has one each, as JSON: kept.ts lists them.
  CREATE TABLE kept (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  `,
  `
  -- A token's rights, with spaces between. Each keeps what it could do, and gains nothing.
  ALTER TABLE tokens ADD COLUMN rights TEXT NOT NULL DEFAULT '';
  UPDATE tokens SET rights = CASE
    WHEN kind = 'machine' THEN 'report view acknowledge history metrics manage'
    WHEN history THEN 'view acknowledge history metrics'
    ELSE 'view acknowledge' END;
  ALTER TABLE tokens DROP COLUMN history;

  ALTER TABLE events ADD COLUMN title TEXT;

  -- Whether event_search holds the block's text without accents. A running gateway converts those that it does not.
  ALTER TABLE event_blocks ADD COLUMN folded INTEGER NOT NULL DEFAULT 0;
  `,
];
