import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { processes } from "../../src/os/processes.ts";
import { scriptFile, until, workShell } from "./support/shell.ts";

/** Counts its signals, and says how many once a line of input or a SIGUSR2 comes. */
const COUNTER = `const seen = [];
for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"]) process.on(name, () => console.log("got", seen.push(name)));
process.on("SIGUSR2", () => { console.log("in all:", seen.join()); process.exit(0); });
console.log("ready", process.ppid, "."); setInterval(() => {}, 1000);`;

async function startCounter(flags, options) {
  const shell = workShell();
  writeFileSync(join(shell.folder, "counter.cjs"), COUNTER);
  const running = shell.start(`exec agentbeacon run ${flags} -- node counter.cjs`, options);
  const sees = (text) => expect.poll(() => running.printed.stdout).toMatch(text);
  await sees(/ready \d+ \./);
  const pid = Number(/ready (\d+)/.exec(running.printed.stdout)[1]);
  /** Signals are passed on in order, so this one comes after any that was doubled. */
  async function total() {
    process.kill(pid, "SIGUSR2");
    return /in all: (\S*)/.exec((await running.ended).stdout)?.[1];
  }
  return { running, sees, pid, total };
}

describe("streams", () => {
  test("large binary input and output pass byte for byte, also to a slow reader", async () => {
    const { stdout } = await workShell().run(`head -c 20000000 /dev/urandom > data; sha1sum < data
      agentbeacon run -- cat < data | (sleep 1; sha1sum)`);
    const [given, passed] = stdout.trim().split("\n");
    expect(passed).toBe(given);
  });

  test("a reader that begins only after the command's exit misses nothing", async () => {
    const { stdout } = await workShell().run(
      `agentbeacon run -- sh -c 'head -c 120000 /dev/zero; touch over' | (${until("over")}; sleep 1; wc -c)`,
    );
    expect(stdout.trim()).toBe("120000");
  });

  test("arguments, the exit code and the input that the command left unread are as without run", async () => {
    const { stdout } = await workShell().run(`printf 'one\\ntwo\\n' | {
      agentbeacon run sh -c 'read a; echo "$a|$1|$2" > /dev/stdout; exit 7' - '$(x) *' --task; echo $?; cat; }`);
    expect(stdout).toBe("one|$(x) *|--task\n7\ntwo\n");
  });

  test("output and errors keep their order in one log", async () => {
    const shell = workShell();
    await shell.run(`agentbeacon run -- sh -c 'for i in $(seq 200); do echo o$i; echo e$i >&2; done' > log 2>&1`);
    const expected = Array.from({ length: 200 }, (_, index) => `o${index + 1}\ne${index + 1}\n`).join("");
    expect(shell.read("log").slice(-expected.length)).toBe(expected);
  });

  test("a closed pipe ends the command with SIGPIPE", async () => {
    const { stdout, stderr } = await workShell().run(`set -o pipefail; agentbeacon run -- yes | head -1; echo $?`);
    expect(stdout).toBe("y\n141\n");
    expect(stderr).not.toMatch(/EPIPE|yes:/);
  });

  test("output that a full disk refuses is no success", async () => {
    const { code, stderr } = await workShell().run("agentbeacon run -- echo result > /dev/full");
    expect(code).toBe(70);
    expect(stderr).toMatch(/output could not be written: ENOSPC/);
  });

  test("a grandchild that keeps the output open holds nothing up, and is still heard", async () => {
    const { stdout } = await workShell().run(
      `agentbeacon run -- sh -c '(${until("go")}; echo late) & echo early'; echo "exit $?"; touch go`,
    );
    expect(stdout).toBe("early\nexit 0\nlate\n");
  });

  test.each([
    ["nothing-by-this-name", 127, /Cannot find the command "nothing-by-this-name"/],
    ["/etc/passwd", 126, /Cannot run "\/etc\/passwd"/],
    ["/etc/passwd/x", 126, /Cannot run/],
  ])("%s cannot start, and gives the shell's code", async (command, code, message) => {
    expect(await workShell().run(`agentbeacon run -- ${command}`)).toMatchObject({
      code,
      stderr: expect.stringMatching(message),
    });
  });

  test("without a temp folder for its pipe, it says so before anything runs", async () => {
    const ran = await workShell({ TMPDIR: "/dev/null/tmp" }).run("agentbeacon run -- echo ran");
    expect(ran).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/Set TMPDIR to a writable/) });
  });

  test("the command runs although the home folder cannot be written", async () => {
    const ran = await workShell({ AGENTBEACON_HOME: "/dev/null/home" }).run("agentbeacon run -- echo ran");
    expect(ran).toMatchObject({ code: 0, stdout: "ran\n", stderr: expect.stringMatching(/cannot be reported/) });
  });
});

describe("the terminal", () => {
  test("the command has it on all three streams and as /dev/tty, also with a deadline that stops", async () => {
    const check = `[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && echo asks && read name < /dev/tty && echo "hello $name"`;
    const running = workShell().start(`agentbeacon run --deadline 1h --on-deadline stop -- sh -c '${check}'`, {
      terminal: true,
    });
    await expect.poll(() => running.printed.stdout).toMatch("asks");
    running.child.stdin.write("you\n");
    expect(await running.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("hello you") });
  });

  test("each Ctrl-C reaches the command once, and so does a kill of run alone", async () => {
    const { running, sees, pid, total } = await startCounter("", { terminal: true });
    running.child.stdin.write("\x03");
    await sees("got 1");
    process.kill(pid, "SIGHUP");
    await sees("got 2");
    running.child.stdin.write("\x03");
    await sees("got 3");
    expect(await total()).toBe("SIGINT,SIGHUP,SIGINT");
  });

  test("Ctrl-C ends the ticket script's loop, not only one ticket", async () => {
    const running = workShell().start(
      `for t in 1 2; do agentbeacon run -- sh -c "echo ticket $t; exec sleep 600"; done`,
      { terminal: true },
    );
    await expect.poll(() => running.printed.stdout).toMatch("ticket 1");
    running.child.stdin.write("\x03");
    expect((await running.ended).stdout).not.toMatch("ticket 2");
  });

  test("an agent that is asked for JSON has its result read there too", async () => {
    const shell = workShell();
    await shell.run(scriptFile("claude", 'cat "$RECORDINGS/claude-api-error.json"'));
    expect((await shell.run("agentbeacon run -- claude -p x --output-format json", { terminal: true })).code).toBe(70);
  });
});

describe("signals", () => {
  test.each(["", "--deadline 1h --on-deadline stop"])("to run, or to its group, each comes once %s", async (flags) => {
    const { sees, pid, total } = await startCounter(flags);
    process.kill(-pid, "SIGTERM");
    await sees("got 1");
    process.kill(pid, "SIGUSR1");
    await sees("got 2");
    expect(await total()).toBe("SIGTERM,SIGUSR1");
  });

  test("a command that a signal ends gives 128 and its number", async () => {
    expect((await workShell().run("agentbeacon run -- sh -c 'kill -KILL $$'")).code).toBe(137);
  });
});

describe("a deadline that stops", () => {
  test.each([false, true])("asks, then kills, all of the work and nothing else (terminal: %s)", async (terminal) => {
    const shell = workShell();
    await shell.run(
      scriptFile(
        "work",
        "trap 'touch asked' TERM",
        "(trap '' TERM; sleep 600 & echo $! >> pids)",
        "setsid sleep 600 & echo $! >> pids",
        "echo $$ >> pids; while :; do sleep 0.05; done",
      ),
    );
    const { stdout } = await shell.run(
      `sleep 600 & agentbeacon run --deadline 1.5s --on-deadline stop --grace 1s -- ./work
      echo "exit $?"; kill $! && echo bystander lived`,
      { terminal },
    );
    expect(stdout).toMatch(/exit 124\s+bystander lived/);
    expect(shell.read("asked")).toBe("");
    const pids = shell.read("pids").trim().split("\n").map(Number);
    await expect.poll(() => pids.map((pid) => processes.find(pid))).toEqual([undefined, undefined, undefined]);
  });
});
