import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { build } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const dependencies = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
// Named, so that a missing tsconfig.json is an error. Left to look for one, esbuild would do without, and compile the
// dashboard for React.
const tsconfig = "tsconfig.json";
const base = { bundle: true, write: false, metafile: true, outdir: "dist", logLevel: "warning", tsconfig };
const node = { ...base, platform: "node", target: "node20.19", external: dependencies };

// The hook runs on every tool call. Compact CommonJS with nothing to resolve is what Node starts fastest.
const standalone = { ...node, external: [], format: "cjs", outExtension: { ".js": ".cjs" } };

// With `export { a } from`, esbuild makes whoever imports one name of an index load every file behind that index, so
// `agentbeacon token` would load the broker. With `export * from` it loads only the file that has the name.
const seeThroughIndexes = {
  name: "see-through-indexes",
  setup: (plugin) =>
    plugin.onLoad({ filter: /[\\/]src[\\/]index\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/^export \{[^}]*\} from /gm, "export * from "),
      loader: "ts",
    })),
};

const bundles = [
  { ...standalone, external: ["./hook.cjs", "./cli.js"], entryPoints: { agentbeacon: "tools/cli/src/bin.ts" } },
  {
    ...standalone,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    entryPoints: { hook: "tools/reporter/src/hook/main.ts" },
  },
  {
    // The launcher keeps a copy of these and of the hook, so they can need no installed package.
    ...node,
    external: [],
    format: "esm",
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    entryPoints: {
      courier: "tools/reporter/src/courier/main.ts",
      inbox: "tools/reporter/src/answering/inbox-main.ts",
      mcp: "tools/reporter/src/status-tool/main.ts",
    },
  },
  {
    ...node,
    external: [],
    format: "esm",
    entryPoints: { "opencode-plugin": "tools/reporter/src/agents/opencode/plugin.ts" },
  },
  {
    ...node,
    // esptool-js is published for bundlers only: Node cannot resolve its imports.
    external: dependencies.filter((name) => name !== "esptool-js"),
    format: "esm",
    splitting: true,
    plugins: [seeThroughIndexes],
    chunkNames: "cli-[name]-[hash]",
    entryPoints: { cli: "tools/cli/src/main.ts" },
  },
  {
    ...base,
    format: "esm",
    target: "es2022",
    minify: true,
    entryPoints: { "dashboard/app": "gateway/dashboard/src/main.tsx" },
  },
];

const results = await Promise.all(bundles.map((options) => build(options)));
const outputs = new Map(
  results.flatMap(({ outputFiles }) => outputFiles.map(({ path, contents }) => [path, contents])),
);
for (const name of readdirSync("gateway/dashboard/public")) {
  outputs.set(resolve("dist/dashboard", name), readFileSync(join("gateway/dashboard/public", name)));
}
outputs.set(resolve("dist/launcher.sh"), readFileSync("tools/reporter/src/install/launcher.sh"));

// The few packages that are bundled rather than installed keep their licences.
const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const bundled = new Set(inputs.flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = [...bundled].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, name), "utf8")}`),
);
outputs.set(resolve("dist/NOTICES.txt"), Buffer.from(notices.join("\n\n---\n\n")));

// Agents' hooks and a running gateway point into dist, so no file there is ever missing or half written.
for (const [path, contents] of outputs) {
  if (existsSync(path) && readFileSync(path).equals(contents)) continue;
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.draft-${process.pid}`);
  writeFileSync(draft, contents, { mode: path.endsWith("agentbeacon.cjs") ? 0o755 : 0o644 });
  renameSync(draft, path);
}
for (const name of readdirSync("dist")) {
  if (name.startsWith("cli-") && !outputs.has(resolve("dist", name))) rmSync(join("dist", name), { force: true });
}
