const ENDLESS: readonly RegExp[] = [
  /^(?:npm|pnpm|yarn|bun|deno|turbo|nx|make|just)\b.* (?:dev|start|serve|watch|preview|storybook)(?::\S+)?(?: |$)/,
  /^(?:next|nuxt|astro|remix|wrangler|vercel|netlify|expo|ng|hugo|jekyll|mkdocs|webpack|storybook|fastapi) (?:dev|start|serve|server)\b/,
  /^vite(?: (?!build\b)|$)/,
  /^(?:nodemon|uvicorn|gunicorn|http-server|live-server|serve|watch|watchexec|air|ngrok|webpack-dev-server)(?: |$)/,
  /^(?:flask\b.* run|streamlit run|rails s(?:erver)?|php -S|php artisan serve|(?:cargo|tsx|dotnet) watch|jupyter)\b/,
  /\b(?:manage\.py runserver|-m http\.server|port-forward)\b/,
  /^(?:tail|journalctl|(?:docker|kubectl)\b.* logs)\b.* (?:-[a-z]*f|--follow)\b/i,
  /^docker[ -]compose\b.* up\b(?!.* (?:-d|--detach|--abort-on-container-exit|--exit-code-from)\b)/,
  // `gh pr checks --watch` ends with the checks, and is well worth waiting for.
  /^(?!gh ).* --watch(?:All)?(?: |$)/,
  /^tsc\b.* -w\b/,
];

const LAUNCHERS = /^(?:\w+=\S* |(?:npx|bunx|nohup|exec|env|(?:uv|poetry) run|(?:pnpm|bundle) exec) )*(?:\S*\/)?/;

/** Whether a command is a dev server or a watcher, which nothing should wait for. `own` are the person's additions. */
export function isEndless(command: string, own: readonly string[]): boolean {
  if (own.some((text) => command.includes(text))) return true;
  const steps = command.slice(0, 2000).split(/&&|[;|\n]/);
  return steps.some((step) => ENDLESS.some((endless) => endless.test(step.trim().replace(LAUNCHERS, ""))));
}
