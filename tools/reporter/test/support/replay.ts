import { INSTALLERS } from "../../src/agents/installers.ts";

const nameOf = ({ event, hook }) => event ?? hook.hook_event_name;

/** Whether `connect` would have registered the line's event. */
export const isRegistered = (agent, line) =>
  agent === "opencode" || INSTALLERS[agent].events.some(({ name }) => name === nameOf(line));

/**
 * Plays a recording on a desk, in its own time, and gives each line with the board after it.
 * `times` says how often a hook runs. `after` adds what the recording could not hold, such as a transcript's lines.
 */
export async function replay(desk, { agent: name, attended, env, lines }, { times = () => 1, after = () => {} } = {}) {
  let agent = desk.startAgent(name, { attended, env });
  let clock = 0;
  let rewritten = null;
  const seen = [];
  for (const line of lines) {
    await desk.advance(line.t - clock);
    clock = line.t;
    if (line.note?.startsWith("run:")) {
      const headless = env.CLAUDE_CODE_SESSION_ATTENDED && { CLAUDE_CODE_SESSION_ATTENDED: "0" };
      agent.exit();
      agent = desk.startAgent(name, { attended: false, env: { ...env, ...headless } });
    }
    if (line.note?.startsWith("process exit")) agent.exit();
    for (let run = 0; line.hook && run < times(line); run++)
      rewritten = (await agent.hook(line.event, line.hook)) ?? rewritten;
    // The recordings also call a second server, which is not this tool.
    if (line.mcp && rewritten)
      await agent.callTool({ ...line.mcp, arguments: name === "codex" ? line.mcp.arguments : rewritten });
    if (line.mcp) rewritten = null;
    await after(line, agent);
    seen.push({ ...line, board: desk.world.sessions() });
  }
  agent.exit();
  return seen;
}
