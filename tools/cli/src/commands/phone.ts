import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { type PhoneTopic, setUpPhone } from "#gateway";
import { qrCode } from "../qr-code.ts";

function whereTapsLead({ dashboard, atHomeOnly }: PhoneTopic): string {
  if (!dashboard)
    return "Notifications have no link or button, as a phone cannot reach the gateway. Set AGENTBEACON_PUBLIC_URL.";
  const reach = atHomeOnly ? ", which works at home. For elsewhere, set AGENTBEACON_PUBLIC_URL" : "";
  return `A notification's link and button lead to ${dashboard}${reach}.\n\`agentbeacon open\` logs the phone in there.`;
}

async function run({
  server,
  new: renew = false,
  json,
}: {
  server?: string;
  new?: boolean;
  json?: boolean;
}): Promise<void> {
  const phone = await setUpPhone(readEnvironment(), { server, renew });
  if (json) return console.log(JSON.stringify({ url: phone.url, server: phone.server, topic: phone.topic }));
  console.log(
    [
      `${phone.isNew ? "From now on, alerts" : "Alerts"} go to this ntfy topic. Scan the code to get its name onto your phone.`,
      qrCode(phone.url),
      `  ${phone.url}`,
      `In the ntfy app, subscribe to\n  topic   ${phone.topic}\n  server  ${phone.server}`,
      "A test is waiting there. Whoever knows the topic can read your alerts, so keep it to yourself.",
      whereTapsLead(phone),
    ].join("\n\n"),
  );
}

export default function phone(command: Command): void {
  command
    .option("--server <url>", "your own ntfy server, in place of https://ntfy.sh")
    .option("--new", "replace the topic, as when somebody else has seen it")
    .option("--json", "print the topic as JSON")
    .action(run);
}
