import { type Figure, median, rounded } from "./figure.ts";
import { withGateway } from "./gateway.ts";
import { AUTHORISED, flood, post, reportFor } from "./load.ts";
import { withClients } from "./mqtt-clients.ts";
import { withMosquitto, withNtfy } from "./peers.ts";

const CLIENTS = 32;
const ROUNDS = 5;
const WARM_UP = 5000;
const MESSAGES = 20_000;

async function rate(send: (client: number, step: number) => Promise<unknown>): Promise<number> {
  await flood(CLIENTS, WARM_UP, send);
  return flood(CLIENTS, MESSAGES, send);
}

const ofGateway = (): Promise<number> =>
  withGateway({}, ({ http }) => rate((client, step) => post(`${http}/events`, reportFor(client, step), AUTHORISED)));

const ofNtfy = (): Promise<number> =>
  withNtfy((url) => rate((client, step) => post(`${url}/s${client}`, reportFor(client, step))));

const ofMosquitto = (): Promise<number> =>
  withMosquitto((url) =>
    withClients(url, CLIENTS, (clients) =>
      rate(async (client, step) =>
        clients[client]?.publishAsync(`s${client}`, JSON.stringify(reportFor(client, step)), { qos: 1, retain: true }),
      ),
    ),
  );

export default async function throughput(): Promise<Figure[]> {
  const rounds: Record<"ours" | "ntfy" | "mosquitto", number>[] = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({ ours: await ofGateway(), ntfy: await ofNtfy(), mosquitto: await ofMosquitto() });
  const [ours = "", ntfy, mosquitto] = (["ours", "ntfy", "mosquitto"] as const).map((name) =>
    rounded(median(rounds.map((round) => round[name]))),
  );
  const ratio = median(rounds.map((round) => round.ours / round.ntfy));
  return [
    {
      name: "durable reports a second, 32 clients",
      measured: `${rounded(ratio)} × ntfy (${ours}; ntfy ${ntfy}; Mosquitto ${mosquitto})`,
      target: "at least 2 ×",
      met: ratio >= 2,
    },
  ];
}
