/** A database's format is the number of these that it has had. A released one is never edited: add the next. */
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
    episode INTEGER NOT NULL, message TEXT, ref TEXT, detail TEXT
  );
  CREATE INDEX events_by_session ON events (key, id);
  CREATE INDEX events_by_time ON events (at);

  CREATE TABLE tokens (
    name TEXT PRIMARY KEY, kind TEXT NOT NULL, hash TEXT NOT NULL, parent TEXT, history INTEGER NOT NULL,
    created_at INTEGER NOT NULL
  );
  `,
];
