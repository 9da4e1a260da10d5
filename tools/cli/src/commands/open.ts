import { spawn } from "node:child_process";
import { type LoginLinkAnswer, loginLinkRequestSchema, parseInput } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { callGateway, requireConnection } from "#client";
import { qrCode } from "../qr-code.ts";

interface Options {
  name?: string;
  history: boolean;
  answer?: boolean;
  browser: boolean;
  json?: boolean;
}

const linkTo = (address: string, { code }: LoginLinkAnswer): string => `${address}/#/login/${code}`;

const isLoopback = (address: string): boolean => /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(address).hostname);

/** The program that opens a link on the screen that the person is looking at, if there is one. */
function opener({ SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY }: NodeJS.ProcessEnv): string | null {
  if (SSH_CONNECTION) return null;
  if (process.platform === "darwin") return "open";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : null;
}

function show(url: string, answer: LoginLinkAnswer, json: boolean | undefined): void {
  if (json) {
    console.log(JSON.stringify({ url, expiresAt: answer.expiresAt }));
    return;
  }
  if (isLoopback(url)) {
    console.log(
      "Open this link in a browser here. The gateway listens only on this machine, so there is no QR code.\n",
    );
  } else {
    console.log(`Scan this with your phone, or open the link in any browser.\n\n${qrCode(url)}\n`);
  }
  console.log(`  ${url}\n\nIt works once, within 5 minutes.`);
}

/** It opens no browser: agents may run on this machine, and could read the browser's cookie. */
async function openToAnswer({ name, history, json }: Options): Promise<void> {
  // Loaded only here, since a work machine has no use for the database's native library.
  const { makeAnswerLink } = await import("#gateway");
  const answer = makeAnswerLink(readEnvironment(), { name, history });
  show(linkTo(answer.address, answer), answer, json);
  if (!json) console.log("That device can then have agents run commands. Do not open it where an agent runs.");
}

async function run(options: Options): Promise<void> {
  const { name, history, browser, json } = options;
  const body = parseInput(loginLinkRequestSchema, { name, history });
  if (options.answer) return openToAnswer({ ...options, name: body.name });
  const connection = requireConnection();
  const ask = (): Promise<LoginLinkAnswer> => callGateway(connection, "/api/v1/login-links", { body });

  const answer = await ask();
  const gatewayKnowsBetter = answer.configured || (isLoopback(connection.url) && !isLoopback(answer.address));
  show(linkTo(gatewayKnowsBetter ? answer.address : connection.url, answer), answer, json);

  // A name is one device's. Otherwise this machine's browser gets a link of its own, and leaves that one for the phone.
  const program = browser && !name && !json && opener(process.env);
  if (!program) return;
  spawn(program, [linkTo(connection.url, await ask())], { stdio: "ignore", detached: true })
    .on("spawn", () => console.log("Opening this machine's browser, with a link of its own."))
    .on("error", (error) =>
      console.error(`agentbeacon: could not open a browser (${error.message}). Use the link above.`),
    )
    .unref();
}

export default function open(command: Command): void {
  command
    .option("--name <name>", "what `token list` calls the device, such as kitchen-tablet; opens no browser here")
    .option("--no-history", "it only sees the board and acknowledges")
    .option("--answer", "it may also allow, deny and reply to agents; only on the gateway's own machine")
    .option("--no-browser", "only print the link and its QR code")
    .option("--json", "print the link as JSON, and open nothing")
    .action(run);
}
