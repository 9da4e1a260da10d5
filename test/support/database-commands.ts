import { join } from "node:path";
import { expect } from "vitest";
import { cli, scratchFolder } from "./cli.ts";

/**
 * Every command that opens a gateway's database or tries to, each with a check of what it promises beside a running one.
 * Run them in order, as often as you like. A kill between two of them shows whether the first one's work has lasted.
 */
export function databaseCommands(gateway): (() => Promise<unknown>)[] {
  const env = { HOME: scratchFolder(), ...gateway.env };
  let token: string;
  let backup: string;
  let backups = 0;

  async function output(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await cli(args, { env });
    expect(code, stderr).toBe(0);
    return stdout;
  }
  const json = async (...args: string[]) => JSON.parse(await output(...args, "--json"));
  const names = async () => (await json("token", "list")).tokens.map(({ name }) => name);
  const answerToToken = async () => (await gateway.call("/api/v1/health", { token })).status;
  const refused = async (...args: string[]) =>
    expect(await cli(args, { env })).toMatchObject({ code: 1, stderr: expect.stringContaining("already using") });

  return [
    async () => {
      ({ token } = await json("token", "add", "guest"));
      await expect.poll(answerToToken).toBe(200);
    },
    async () => {
      expect(await names()).toContain("guest");
      expect(await answerToToken()).toBe(200);
    },
    async () => {
      backup = (await json("backup", join(env.HOME, `backup-${backups++}.db`))).file;
    },
    async () => {
      await output("token", "revoke", "guest");
      await expect.poll(answerToToken).toBe(401);
    },
    () => refused("restore", backup),
    () => refused("serve"),
    () => refused("serve", "--init"),
    async () => expect(await output("backup", "-")).toMatch(/^SQLite format 3/),
    async () => {
      expect(await names()).not.toContain("guest");
      expect(await answerToToken()).toBe(401);
    },
  ];
}
