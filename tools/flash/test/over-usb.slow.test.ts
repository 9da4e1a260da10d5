import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cli, scratchFolder, startCli } from "../../../test/support/cli.ts";
import { freePort } from "../../../test/support/free-port.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { COMMAND, decodeStrings, ERROR, encodeCall, encodeFrame, FRAME, FrameReader } from "../src/improv.ts";
import { displayOverUsb } from "../src/over-usb.ts";
import { desk, pluggedIn, scratchFile } from "./support/desk.ts";
import { FakeChip } from "./support/fake-chip.ts";
import { ptyToTest } from "./support/pty.ts";
import { boardInChip, boardOnCable } from "./support/simulator.ts";

const QUESTION = { status: "needs_attention", agent: "codex", sessionId: "s1", project: "shop", message: "Deploy?" };
const CARD = { screen: "card", connected: true, skipped: 0, sessions: [{ key: "MB16:codex:s1", message: "Deploy?" }] };
const refusal = (said) => ({ code: 1, stderr: expect.stringMatching(said) });

/** The command's work within this process, and in a hurry, with a chip that runs the simulator. */
async function startFeed(gateway, { before = (_chip, _ports) => {}, patience = {} } = {}) {
  const chip = new FakeChip();
  const [board, ports] = [await boardInChip(chip), pluggedIn(chip)];
  before(chip, ports);
  const hurry = { retry: 50, keepalive: 100, ...patience };
  const surroundings = desk({ ports, env: gateway.machineEnv(), patience: hurry });
  const end = new AbortController();
  const ended = displayOverUsb(undefined, surroundings, end.signal);
  onTestFinished(() => {
    end.abort();
    return ended;
  });
  return { chip, board, ports, said: surroundings.said, patience: surroundings.patience };
}

test("a board with no Wi-Fi shows a live session over USB, acknowledges it, and greys when the command ends", async () => {
  const [gateway, board] = [await startGateway(), await boardOnCable()];
  const display = startCli(["display", "--port", board.port], { env: gateway.machineEnv() });
  await board.shows({ screen: "idle", overUsb: true });
  await gateway.report(QUESTION);
  await board.shows(CARD);
  await board.press();
  await expect.poll(() => gateway.sessions()).toMatchObject([{ acknowledged: true }]);
  await board.shows({ screen: "list" });

  await board.unplug();
  await expect.poll(() => display.stderr).toContain("Waiting for the display");
  await gateway.report({ ...QUESTION, status: "failed" });
  await board.plugIn();
  await board.shows({ screen: "card", sessions: [{ status: "failed" }] });

  display.child.kill("SIGINT");
  expect(await display.ended).toMatchObject({
    code: 0,
    stdout: "",
    stderr: expect.not.stringContaining(gateway.token),
  });
  expect(await board.status()).toMatchObject({ screen: "silent", connected: false });
  const provisioned = await gateway.cli(["provision", "--port", board.port, "--ssid", "Guest"]);
  expect(provisioned.code).toBe(0);
  await board.shows({ screen: "card", connected: true, overUsb: false });
});

test("the board greys while the computer sleeps, and shows what happened meanwhile when it wakes", async () => {
  const [gateway, board] = [await startGateway(), await boardOnCable()];
  await gateway.report({ ...QUESTION, status: "working" });
  const display = startCli(["display", "--port", board.port], { env: gateway.machineEnv() });
  await board.shows({ screen: "list" });
  display.child.kill("SIGSTOP");
  await gateway.stop("SIGKILL");
  await gateway.start();
  await gateway.report(QUESTION);
  await board.shows({ screen: "silent" });
  display.child.kill("SIGCONT");
  await board.shows(CARD);
});

test("it waits for a gateway that is not there yet, or goes away, and never opens the port again for that", async () => {
  const gateway = await startGateway();
  await gateway.report(QUESTION);
  await gateway.stop();
  const { board, ports, said } = await startFeed(gateway);
  await board.shows({ screen: "connecting" });
  await gateway.start();
  await board.shows(CARD);
  await gateway.stop();
  await board.shows({ screen: "silent" });

  // On another port, so that the session changes while the display cannot know.
  const port = await freePort();
  await gateway.start({ HTTP_PORT: port });
  const report = ["report", "completed", "--agent", "codex", "--session", "s1"];
  await gateway.cli(report, { env: { AGENTBEACON_URL: `http://127.0.0.1:${port}` } });
  await gateway.stop();
  await gateway.start();
  await board.shows({ screen: "list", sessions: [{ status: "completed" }] });
  expect(ports.opened).toHaveLength(1);
  expect(said.join("\n")).toMatch(
    /Waiting for the gateway: cannot reach.*shows your agents.*Waiting for the gateway.*shows your agents\.$/s,
  );
});

test("a board that restarts, hangs, or comes back under another path is fed again, and is not reset in a loop", async () => {
  const gateway = await startGateway();
  await gateway.report(QUESTION);
  const { chip, board, ports, said, patience } = await startFeed(gateway);
  await board.shows(CARD);
  await board.restart();
  await board.shows(CARD);

  Object.assign(patience, { answer: 500, boot: 500, resend: 200 });
  const { firmware } = chip;
  let asked = 0;
  chip.firmware = () => asked++;
  await expect.poll(() => said.at(-1)).toContain("does not answer");
  const opened = ports.opened.length;
  asked = 0;
  await expect.poll(() => asked).toBeGreaterThan(6);
  expect([ports.opened.length, chip.signals]).toEqual([opened, []]);
  chip.firmware = firmware;

  ports.unplug();
  await gateway.report({ ...QUESTION, status: "failed" });
  ports.plugIn("/dev/ttyFAKE7");
  await expect.poll(() => said.at(-1)).toBe("The cyd on /dev/ttyFAKE7 shows your agents.");
  await board.shows({ sessions: [{ status: "failed" }] });
});

test("a board that drops off the bus whenever it is opened is opened ever more rarely", async () => {
  const times = [];
  const before = (chip, ports) => {
    chip.firmware = () => {
      times.push(performance.now());
      ports.unplug();
      ports.plugIn();
    };
  };
  await startFeed(await startGateway(), { before });
  await expect.poll(() => times.length).toBeGreaterThan(5);
  expect(times[5] - times[4]).toBeGreaterThan(15 * 50);
});

test("only what MQTT carries goes down the line, byte for byte, also when frames are damaged or answered twice", async () => {
  const gateway = await startGateway();
  const [reader, messages] = [new FrameReader(), []];
  let [count, message] = [0, Buffer.alloc(0)];
  const before = (chip) => {
    const { firmware } = chip;
    chip.firmware = (bytes) => {
      const { data } = [...reader.read(bytes)].find((item) => item.data);
      if (data[0] === COMMAND.piece) {
        const [tag, offset, total] = decodeStrings(data);
        const piece = data.subarray(6 + tag.length + offset.length + total.length);
        message = Buffer.concat([message.subarray(0, Number(offset)), piece]);
        if (message.length === Number(total)) messages.push(message.toString().split("\n"));
      }
      count++;
      if (count % 7 === 0) firmware(bytes);
      firmware(count % 4 === 0 ? bytes.with(12, bytes[12] ^ 1) : bytes);
    };
  };
  const { board } = await startFeed(gateway, { before, patience: { resend: 100 } });
  await board.shows({ screen: "idle" });
  const subscriber = await gateway.subscribe();
  const names = { agent: '"Ж'.repeat(40), sessionId: "🚀\\".repeat(40), task: "é".repeat(200) };
  await gateway.report({ ...names, status: "needs_attention", message: "**Да.** ".repeat(120) });
  await board.shows({ screen: "card", skipped: 0, sessions: [{ message: expect.stringMatching(/^Да\. /) }] });
  await board.press();
  await expect.poll(() => gateway.sessions()).toMatchObject([{ acknowledged: true }]);
  await board.shows({ screen: "list" });

  const turn = {
    session_id: "s1",
    cwd: scratchFolder(),
    hook_event_name: "Stop",
    last_assistant_message: "Which one?",
  };
  await gateway.cli(["hook", "claude-code"], { input: JSON.stringify(turn) });
  await board.shows({ screen: "card", sessions: [{ message: "Which one?" }] });
  expect(messages.join()).not.toMatch(/"(folder|resume)"/);

  const isSession = (topic) => topic.includes("/sessions/");
  const published = () =>
    subscriber.messages
      .filter(({ topic }) => isSession(topic))
      .map(({ topic, payload }) => [topic, JSON.stringify(payload)]);
  const sent = messages.filter(([topic]) => isSession(topic));
  await expect.poll(published).toEqual(expect.arrayContaining(sent));
  expect(Math.max(...sent.map(([, payload]) => Buffer.byteLength(payload)))).toSatisfy(
    (bytes) => bytes > 900 && bytes <= 1024,
  );
  expect(new Set(messages.map(([topic]) => topic.split("/")[2]))).toEqual(new Set(["sessions", "summary", "gateway"]));
});

test("of more sessions than fit it is sent the most urgent, and the others once there is room", async () => {
  const gateway = await startGateway({ NOTIFY_NEEDS_ATTENTION: "false" });
  const report = (status, number) => gateway.report({ status, sessionId: number, project: `p${number}` });
  await Promise.all(Array.from({ length: 50 }, (_, index) => report("working", 100 + index)));
  for (let number = 0; number < 50; number++) await report("needs_attention", number);
  const { board } = await startFeed(gateway);
  await board.shows({ screen: "card", more: 49, skipped: 0, sessions: [{ project: "p0" }] });
  await Promise.all(Array.from({ length: 40 }, (_, number) => report("working", number)));
  await board.shows({ screen: "card", more: 9, sessions: [{ project: "p40" }] });
});

test("the first release's firmware, a refused token, and a file that is no port each end it with what to do", async () => {
  const [gateway, old] = [await startGateway(), await ptyToTest()];
  // That firmware gives its name, and answers a command that it does not know with error 2.
  const info = encodeCall(COMMAND.info, ["AgentBeacon", "0.2.0", "ESP32", "cyd"]);
  const reader = new FrameReader();
  old.input.on("data", (bytes) => {
    for (const { data } of reader.read(bytes)) {
      if (data?.[0] === COMMAND.info) old.send(encodeFrame({ type: FRAME.result, data: info }));
      else if (data) old.send(encodeFrame({ type: FRAME.error, data: Buffer.of(ERROR.unknownCommand) }));
    }
  });
  const display = (port, env = {}) => gateway.cli(["display", "--port", port], { env });
  expect(await display(old.path)).toMatchObject(refusal(/firmware is too old.*`agentbeacon flash`/s));
  expect(await display(scratchFile("image.bin", "x"))).toMatchObject(refusal(/as a serial port/));
  const unplugged = join(scratchFolder(), "ttyUSB0");
  expect(await display(unplugged, { AGENTBEACON_TOKEN: "not-the-token" })).toMatchObject(
    refusal(/refused this machine's token/),
  );
  expect(await cli(["display", "--port", unplugged])).toMatchObject(refusal(/not connected to a gateway/));
});
