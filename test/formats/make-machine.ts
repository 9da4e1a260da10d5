import { saveConnection } from "../../shared/client/src/connection.ts";
import { writeJson } from "../../shared/files/src/index.ts";
import { follow } from "../../tools/reporter/src/courier/watches.ts";
import { firstSpool, pathIn } from "../../tools/reporter/src/paths.ts";
import { append } from "../../tools/reporter/src/spool/append.ts";
import { SPOOL_FORMAT } from "../../tools/reporter/src/spool/entry.ts";
import { Queue } from "../../tools/reporter/src/spool/queue.ts";

/** So that the fixture does the same on the day that it is made as years later. */
const LONG_AGO = Date.UTC(2020, 0, 15);

/** No system hands out this pid. */
const DEAD = { pid: 2 ** 30, started: "1" };

/** A work machine's home folder, as an upgrade finds it when the gateway has been away and the courier was killed. */
export function makeMachine(home: string) {
  const headers = { "CF-Access-Client-Id": "dummy.access" };
  saveConnection(home, { url: "http://127.0.0.1:8787", token: "token-of-the-fixture", headers });
  const seen = (sessionId: string, fields: object, leads = {}) =>
    append(firstSpool(home), {
      observation: { at: LONG_AGO, agent: "codex", sessionId, project: "shop", ...fields },
      leads,
    });
  const queue = new Queue(firstSpool(home));
  queue.open();

  // The next courier takes this process from the saved watch.
  seen("died", { kind: "run_started" }, { supervisor: DEAD });
  const watches = new Map();
  const [watched] = queue.claim();
  follow(watches, watched);
  writeJson(pathIn(firstSpool(home), "watches"), {
    v: SPOOL_FORMAT,
    through: watched.seq,
    watches: [...watches.values()],
  });

  seen("asks", { kind: "prompt", task: "Fix checkout", attended: true });
  seen("declares", { kind: "declared", declaration: { status: "failed", message: "Überall rot" } });
  Array.from(queue.claim());
  seen("asks", { kind: "turn_ended", message: "Shall I ship it?", ending: "?" });
}
