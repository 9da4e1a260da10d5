import { oneLine, plainText, type Session } from "@agentbeacon/contract";

/** What leads wherever a session is shown. A gateway of the first release gives no title. */
export function nameOf({ title, task, project, agent }: Session): string {
  return oneLine(title ?? task ?? project ?? agent);
}

/** Where a session is, and the command that reopens it. */
export function placeLines({ machine, folder, resume }: Session): string[] {
  return [
    ...(folder ? [`folder   ${plainText(folder)} on ${oneLine(machine)}`] : []),
    ...(resume ? [`resume   ${plainText(resume)}`] : []),
  ];
}
