import { randomUUID } from "node:crypto";
import type { Alert, TestAlertAnswer } from "@agentbeacon/contract";
import { apply, type Context, newFacts } from "#rules";
import type { Destination } from "../providers/provider.ts";

/** Sends one alert straight to each destination. It is on no board and in no history. */
export async function sendTestAlert(
  destinations: Destination[],
  machine: string,
  context: Context,
  signal: AbortSignal,
): Promise<TestAlertAnswer> {
  if (destinations.length === 0) return { delivered: false, detail: "The gateway has no AGENTBEACON_WEBHOOK_URL." };
  const text = "This is a test. Alerts from this machine arrive here.";
  const facts = newFacts({ machine, agent: "agentbeacon", sessionId: "test" }, context.now);
  const { session } = apply(facts, { kind: "report", declaration: { status: "completed", message: text } }, context);
  if (!session) throw new Error("a report gave no session");
  const alert: Alert = {
    v: 1,
    id: randomUUID(),
    type: "completed",
    at: session.since,
    silent: context.quiet,
    title: `AgentBeacon test · ${machine}`,
    text,
    session,
  };

  for (const { name, deliver, remedy } of destinations) {
    const attempt = await deliver(alert, signal);
    if (attempt.outcome !== "delivered")
      return { delivered: false, detail: `The ${name} did not take it: ${attempt.why}. ${remedy}` };
  }
  return { delivered: true, detail: "The webhook took it." };
}
