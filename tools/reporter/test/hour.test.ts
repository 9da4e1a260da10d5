import { expect, test } from "vitest";
import { createDesk } from "./support/desk.ts";
import { recording } from "./support/recordings.ts";

const [SECOND, MINUTE] = [1000, 60_000];

/** Six sessions. Each plays the turns of these recordings, round and round. */
const SESSIONS = [
  ["claude-code/permission-approved", "claude-code/simple-turn", "claude-code/background-subagent"],
  ["claude-code/question", "claude-code/subagent-permission", "claude-code/permission-denied"],
  ["codex/simple-turn", "codex/permission-approved", "codex/question"],
  ["gemini/permission-approved", "gemini/api-error", "gemini/question"],
  ["copilot/permission-approved", "copilot/question"],
  ["opencode/permission-approved", "opencode/interrupt", "opencode/question"],
];

const SESSION_ID = /("(?:session_id|sessionId|sessionID)":)"[^"]+"/g;

/** A recording's turn, up to where the person closes the agent, moved into another session. */
function turnOf(name, sessionId) {
  const { lines } = recording(name);
  const closing = lines.findIndex(({ note }) => /^type: \/(exit|quit)/.test(note));
  return JSON.parse(JSON.stringify(lines.slice(0, closing)).replace(SESSION_ID, `$1"${sessionId}"`));
}

/**
 * The lines of one session's hour. The model takes a while before each of its steps, and the person takes
 * `reaction(step, at)` before each of theirs.
 */
function hourOf(names, sessionId, start, reaction) {
  const planned = [];
  let steps = 0;
  for (let at = start, round = 0; at < 60 * MINUTE; round++) {
    let before = 0;
    for (const line of turnOf(names[round % names.length], sessionId)) {
      const byPerson = /^(?:type|key)/.test(line.note);
      const byModel = /PreToolUse|BeforeTool|execute.before|"(?:agent)?Stop"|AfterAgent|text.complete/i.test(
        JSON.stringify(line),
      );
      at += line.t - before + (byPerson ? reaction(steps++, at) : byModel ? 40 * SECOND : 0);
      before = line.t;
      planned.push({ ...line, at, byPerson });
    }
  }
  return planned;
}

/** Plays the hour, and gives every episode that the person should hear of, with the alerts that reached the phone. */
async function play({ reaction, keyboard }) {
  const desk = createDesk();
  const episodes = new Map();
  desk.world.engine.on("session", (session) => {
    if (session.rank < 3) episodes.set(session.episode, session);
  });
  const lines = SESSIONS.flatMap((names, index) => {
    const { agent: name, env } = recording(names[0]);
    const agent = desk.startAgent(name, { env });
    const own = hourOf(names, agent.sessionId, index * 25 * SECOND, (step, at) => reaction(step + index, at));
    return own.map((line) => ({ ...line, agent }));
  });
  const typing = keyboard ? Array.from({ length: 150 }, (_, beat) => ({ at: beat * 30 * SECOND, typing: true })) : [];
  let clock = 0;
  for (const { at, agent, event, hook, typing: typed } of [...lines, ...typing].sort((a, b) => a.at - b.at)) {
    await desk.world.advance(at - clock);
    clock = at;
    if (typed) await desk.world.batch({ presentAt: desk.world.now() });
    if (hook) await agent.hook(event, hook);
  }
  if (!keyboard) await desk.world.advance("4m");
  return { episodes: [...episodes.values()], alerts: desk.world.alerts, sessions: desk.world.sessions() };
}

/** Mostly within a minute, and now and then after two or four. */
const attentive = (step) => (step % 23 === 22 ? 240 : [15, 40, 8, 70, 25, 130, 12][step % 7]) * SECOND;

test.each([
  ["whose keyboard is seen", true],
  ["who shows only by their prompts and answers", false],
])("an hour of six sessions sends at most five alerts to a person at the desk %s", async (_, keyboard) => {
  const { episodes, alerts, sessions } = await play({ reaction: attentive, keyboard });
  const start = Date.parse(episodes[0].since);
  const inTheHour = alerts.filter(({ at }) => Date.parse(at) - start < 60 * MINUTE);
  expect(sessions).toHaveLength(6);
  expect(episodes.length).toBeGreaterThan(100);
  expect(inTheHour.length).toBeLessThanOrEqual(5);
  expect(inTheHour.filter(({ type }) => type === "completed")).toEqual([]);
});

test("with the person away, every block and every result of the hour reaches the phone, once", async () => {
  // Every six minutes they look in, give each session what it needs, and leave again.
  const { episodes, alerts } = await play({ reaction: (_, at) => 6 * MINUTE - (at % (6 * MINUTE)) });
  const key = ({ key, episode, status }) => `${key} ${episode} ${status}`;
  expect(new Set(episodes.map(({ status }) => status))).toEqual(new Set(["needs_attention", "completed", "failed"]));
  expect(episodes.length).toBeGreaterThan(40);
  const first = alerts.filter(({ reminder }) => !reminder);
  expect(first.map(({ session }) => key(session)).sort()).toEqual(episodes.map(key).sort());
});
