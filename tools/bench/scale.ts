import { TOPICS } from "@agentbeacon/contract";
import { type Figure, median, rounded } from "./figure.ts";
import { withGateway } from "./gateway.ts";
import { AUTHORISED, flood, post, reportFor } from "./load.ts";
import { withClients } from "./mqtt-clients.ts";
import { cpuMilliseconds } from "./process-usage.ts";

const ROUNDS = 3;
const REPORTS = 6000;

/** The gateway's processor time for a report, with one client that takes the sessions in turn. */
function cost(sessions: number, subscribers: number): Promise<number> {
  return withGateway({}, ({ http, mqtt, process }) =>
    withClients(mqtt, subscribers, async (clients) => {
      await Promise.all(clients.map((client) => client.subscribeAsync(TOPICS.summary, { qos: 1 })));
      let sent = 0;
      const send = (): Promise<void> =>
        post(`${http}/events`, reportFor(sent % sessions, Math.floor(sent++ / sessions)), AUTHORISED);
      await flood(1, REPORTS, send);
      const before = cpuMilliseconds(process);
      await flood(1, REPORTS, send);
      return (cpuMilliseconds(process) - before) / REPORTS;
    }),
  );
}

export default async function scale(): Promise<Figure[]> {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push({ small: await cost(20, 1), large: await cost(2000, 100) });
  const [small, large] = [median(rounds.map((round) => round.small)), median(rounds.map((round) => round.large))];
  return [
    {
      name: "cost of a report with 2,000 sessions and 100 subscribers to `summary`",
      measured: `${rounded(large / small)} × that with 20 and 1 (${rounded(large)} and ${rounded(small)} ms of processor time)`,
      target: "at most 2 ×",
      met: large <= 2 * small,
    },
  ];
}
