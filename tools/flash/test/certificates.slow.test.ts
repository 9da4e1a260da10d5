import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { freePort } from "../../../test/support/free-port.ts";
import { planEnrolment } from "../src/enrol.ts";
import { readSetUp } from "../src/options.ts";
import { desk } from "./support/desk.ts";

const P256 = "ec -pkeyopt ec_paramgen_curve:P-256";

function certificate(kind, issuer) {
  const cwd = scratchFolder();
  const signer = issuer ? ["-CA", issuer.path, "-CAkey", issuer.keyPath] : [];
  const args = `req -x509 -newkey ${kind} -nodes -days 2 -keyout key -out cert -subj /CN=${issuer ? "broker" : "home"}`;
  execFileSync("openssl", [...args.split(" "), ...signer], { cwd, stdio: "pipe" });
  const [path, keyPath] = [join(cwd, "cert"), join(cwd, "key")];
  return { path, keyPath, cert: readFileSync(path, "utf8") + (issuer?.cert ?? ""), key: readFileSync(keyPath, "utf8") };
}

function planFor(port) {
  const { env, terminal } = desk();
  return planEnrolment(readSetUp({ mqtt: `mqtts://desk:secret@127.0.0.1:${port}` }, env).broker, env, terminal);
}

async function planWithBroker(options) {
  const server = createServer(options, (socket) => socket.on("error", () => socket.destroy())).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return planFor(server.address().port);
}

test("an Ed25519 authority is refused for its key, before any port is opened", () => {
  const ca = certificate("ed25519").path;
  expect(() => readSetUp({ ca }, desk().env)).toThrow(
    /^--ca: the certificate's key is Ed25519.*ECDSA \(P-256\) or RSA/s,
  );
});

test.each([
  ["an Ed25519 certificate", () => certificate("ed25519", certificate(P256)), /key is Ed25519.*ECDSA/s],
  ["an Ed448 authority", () => certificate(P256, certificate("ed448")), /key is Ed448/],
  ["only TLS 1.3", () => ({ ...certificate(P256), minVersion: "TLSv1.3" }), /only TLS 1\.3.*Allow TLS 1\.2/s],
])("a broker with %s is refused for that, before the board is changed", async (_, options, message) => {
  await expect(planWithBroker(options())).rejects.toThrow(message);
});

test("a broker that has an RSA certificate beside its Ed25519 one passes, and so does one out of reach", async () => {
  const both = [certificate("ed25519"), certificate("rsa:2048")];
  const options = { cert: both.map(({ cert }) => cert), key: both.map(({ key }) => key) };
  expect((await planWithBroker(options)).broker.tls).toBe(true);
  expect((await planFor(await freePort())).broker.tls).toBe(true);
});
