import { cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { copyProject, PROJECT, run } from "./bare-machine.ts";

export interface Stage {
  name: string;
  base: string;
  steps: { instruction: string; rest: string }[];
}

const linesOf = (path: string) =>
  readFileSync(join(PROJECT, path), "utf8")
    .split("\n")
    .filter((line) => /^[^#]/.test(line));

export function readStages(): Stage[] {
  const stages: Stage[] = [];
  for (const line of linesOf("gateway/deploy/Dockerfile")) {
    const [, instruction, rest] = /^(\w+) (.*)/.exec(line);
    const [base, , name = "final"] = rest.replace(/^--platform=\S+ /, "").split(" ");
    if (instruction === "FROM") stages.push({ name, base, steps: [] });
    else stages.at(-1).steps.push({ instruction, rest });
  }
  return stages;
}

/** The last word of the final stage on an instruction, such as `USER`. */
export function imageSetting(name: string): string {
  const { steps } = readStages().at(-1);
  return steps.findLast(({ instruction }) => instruction === name).rest;
}

/** As in .dockerignore: the last pattern that matches a path, or a folder above it, decides. */
export function isSent(path: string): boolean {
  const last = linesOf(".dockerignore").findLast((line) => {
    const pattern = line
      .replace(/^!/, "")
      .replace(/\*\*\/|\*|\./g, (sign) => ({ "**/": "(.*/)?", "*": "[^/]*", ".": "\\." })[sign]);
    return new RegExp(`^${pattern}(/|$)`).test(path);
  });
  return last?.startsWith("!") ?? true;
}

/** Only root can give files away, so anyone else plays the image's user themselves. */
export const ownerFor = (user: string) => (process.getuid() === 0 ? user : `${process.getuid()}:${process.getgid()}`);

/** Does what a Docker engine would with a stage's steps, in a folder that stands for its root. Returns that folder. */
export async function replay({ name, steps }: Stage, folder: string, env: Record<string, string>): Promise<string> {
  const [context, root] = [join(folder, "context"), join(folder, name)];
  copyProject(context, isSent);
  mkdirSync(join(root, "usr/local/bin"), { recursive: true });
  let workdir = "/";
  for (const { instruction, rest } of steps) {
    if (instruction === "WORKDIR") {
      workdir = resolve(workdir, rest);
      mkdirSync(join(root, workdir), { recursive: true });
    } else if (instruction === "RUN") {
      const script = rest.replaceAll(" /", ` ${root}/`).replace(/\d+:\d+/, ownerFor);
      await run(["sh", "-c", script], { cwd: join(root, workdir), env });
    } else if (instruction === "COPY") {
      const words = rest.split(" ");
      const from = words[0].startsWith("--from=") ? join(folder, words.shift().slice("--from=".length)) : context;
      const target = join(root, resolve(workdir, words.pop()));
      for (const source of words.map((word) => join(from, word))) {
        const place = statSync(source).isDirectory() ? target : join(target, basename(source));
        cpSync(source, place, { recursive: true, verbatimSymlinks: true });
      }
    } else if (!["ENV", "USER", "VOLUME", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT", "CMD"].includes(instruction)) {
      throw new Error(`${instruction} is not replayed`);
    }
  }
  return root;
}
