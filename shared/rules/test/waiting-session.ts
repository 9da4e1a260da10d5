import { createWorld } from "../../../test/support/world.ts";

export const MINUTE = 60_000;
export const COMPLETED = { outcome: "completed" };

/** A world with one session, and short ways to make it wait and to look at it. */
export function setUp(settings = {}) {
  const world = createWorld({ REMIND_AFTER: 0, DESK_WINDOW: 0, ...settings });
  const say = (status, fields = {}) => world.report({ status, agent: "claude-code", sessionId: "s1", ...fields });
  return {
    world,
    say,
    /** Opens a wait, and gives its handle. */
    wait: async (wait = {}, message = undefined) => (await say("waiting", { wait, message })).wait.handle,
    state: () => [world.session().status, world.session().reason].filter(Boolean).join("/"),
    left: () => Date.parse(world.session().wait.deadline) - world.now(),
    actions: () => world.history({ type: "wait" }).map(({ action }) => action),
  };
}
