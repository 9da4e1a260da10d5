import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { TOPICS } from "@agentbeacon/contract";
import { Aedes } from "aedes";
import { openDatabase } from "../../gateway/src/store/open.ts";

// A baseline for latency: the least work that a Node server can do if it commits a report before publishing it.
// It checks no token, parses nothing, applies no rules, and writes one row for each report.

const database = openDatabase(process.argv[2] as string);
database.exec("CREATE TABLE reports (body TEXT)");
const broker = await Aedes.createBroker();
const topic = `${TOPICS.sessionPrefix}s`;

const mqtt = createServer({ noDelay: true }, (socket) => broker.handle(socket));
const http = createHttpServer((request, response) => {
  let payload = "";
  request.setEncoding("utf8").on("data", (text: string) => {
    payload += text;
  });
  request.on("end", () => {
    database.write(() => database.run("INSERT INTO reports VALUES (?)", payload));
    broker.publish({ cmd: "publish", topic, payload, qos: 1, retain: false, dup: false }, () => response.end());
  });
});

await Promise.all([mqtt, http].map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
const [mqttPort, httpPort] = [mqtt, http].map((server) => (server.address() as AddressInfo).port);
process.send?.({ http: `http://127.0.0.1:${httpPort}`, mqtt: `mqtt://127.0.0.1:${mqttPort}` });
