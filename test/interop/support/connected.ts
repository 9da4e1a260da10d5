import { expect, onTestFinished } from "vitest";
import { startGateway } from "../../support/gateway.ts";
import type { RealAgentName } from "./agents.ts";
import { startMachine } from "./machine.ts";

/** A real agent after a real `connect` to a real gateway, until the test ends. */
export async function startConnected(agent: RealAgentName, settings = {}, ...connectOptions: string[]) {
  const gateway = await startGateway(settings);
  const machine = await startMachine(agent);
  onTestFinished(machine.stop);
  await machine.connect(gateway.url, gateway.token, ...connectOptions);
  return {
    gateway,
    machine,
    /** Waits until the board holds one session, and it is like this. */
    shows: (session: object) => expect.poll(gateway.sessions).toMatchObject([session]),
    /** One line of `agentbeacon doctor`. */
    async doctor(name: string) {
      const { stdout } = await machine.run(["agentbeacon", "doctor", "--no-test-alert", "--json"]);
      return JSON.parse(stdout).checks.find((check) => check.name === name);
    },
    alerts: () => gateway.webhook.alerts.map(({ type }) => type),
  };
}
