import type { Session } from "@agentbeacon/contract";
import type { Command } from "commander";
import { requireConnection } from "../../../reporter/src/connection.ts";
import { callGateway } from "../../../reporter/src/gateway-client.ts";
import { boardLines, EMPTY_BOARD } from "../board-text.ts";

async function run({ json }: { json?: boolean }): Promise<void> {
  const board = await callGateway<{ sessions: Session[] }>(requireConnection(), "/api/v1/sessions");
  const lines = boardLines(board.sessions, Date.now(), ({ key }) => key);
  console.log(json ? JSON.stringify(board, null, 2) : lines.join("\n") || EMPTY_BOARD);
}

export default function status(command: Command): void {
  command.option("--json", "print the board as JSON").action(run);
}
