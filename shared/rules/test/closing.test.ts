import { describe, expect, test, vi } from "vitest";
import { speaking } from "../src/closing/language.ts";
import { LANGUAGES } from "../src/closing/languages/index.ts";
import { readClosing } from "../src/closing/read-closing.ts";

const verdictOf = (message: string) => readClosing(message).verdict;

describe("an agent that cannot go on is blocked", () => {
  test.each([
    "Which one?",
    "Do you want to go ahead with this plan, or change any of it first?",
    "The lock is never released. Let me know if you'd like me to go ahead with the fix.",
    "The branch is now merged. Run `git status`, then share the output so we know it is ready to push.",
    "Should I also drop the old table?",
    "Should I commit these or discard them?",
    "I need the database password.",
    "Is there anything in that folder that I must keep?",
    "The CLI is now installed, but you need to log in. After that, let me know and I will continue with the PR.",
    "May I drop the old table?",
    "Should I use Postgres or SQLite?",
    "Do you want me to delete the old table?",
    "What is the name of the staging bucket?",
    "Here is my plan:\n1. Split the module\n2. Move the tests\n\nShall I proceed?",
    "I've written a plan for the migration. It is now in the wiki. Want me to start implementing it?",
    "Which do you prefer?\n1. A cron job\n2. A queue",
    "Which do you prefer? 1. A cron job 2. A queue",
    "What does the console show? That will narrow it down.",
    "Two questions:\n\n1. Is the API public?\n2. How long may a token live?\n\nThanks!",
    "There is no remote yet. Add one so that I can push.",
    "I need the account's id to go on.",
    "Please confirm that the backup is recent.",
    "The deploy needs a login. Run `fly auth login`, then I'll continue.",
    "I added the models. Should I store money as cents or as decimals?",
    "I've written the migration. May I run it against production?",
    "I added some logging. Run it again and send me the output.",
    "I couldn't reach the registry. Want me to use the cached copy?",
    "Both would work. Let me know which you prefer.",
    "**Which region should I deploy to?** 🤔",
    "I see two ways.\r\n\r\nWhich do you prefer?\r\n- Patch it\r\n- Replace it\r\n",
    "Let me know which option you want, or if you need more detail.",
  ])("by saying %j", (message) => expect(verdictOf(message)).toBe("blocked"));
});

describe("an agent whose work is finished is done", () => {
  test.each([
    "",
    "All tests pass.",
    "The checklist is in the wiki. Print it and share it with the team.",
    "Press **?** for help.",
    "All green. Ready to merge?",
    "I added retries so that I can trust the result.",
    "Rebuilt the banner in blue. How does it look now?",
    "I've added the cache. Want me to add metrics or tracing too? Which would you prefer?",
    "Want me to commit this?",
    "The parser now handles tabs. Want me to commit this?",
    "I've added the endpoint. Shall I document this too?",
    "Fixed. Next phase, or something else?",
    "Done. What's next?",
    "I've fixed the layout. Can you reload and see how it looks?",
    "I fixed the redirect. Does it work now?",
    "I've updated the page.\n\nWould you like me to:\n1. Add paging?\n2. Add a filter?",
    "Renamed the flag. Let me know if you need anything else!",
    "I've patched it. If it fails again, please send me:\n- Which browser?\n- The log",
    "The cache holds entries for an hour. Is there anything else you'd like to know?",
    "I've added the form. Check that it behaves:\n- Is the button grey at first?\n- Is the email required?",
  ])("after saying %j", (message) => expect(verdictOf(message)).toBe("done"));
});

describe("a closing message in the manner of Claude Code or Codex", () => {
  test.each([
    "Found it. The session is read before the cookie is parsed. The fix is to swap the two middlewares.\n\nWant me to apply it?",
    "There are edits in `api.ts` that I didn't make. I stopped before touching it. How would you like me to proceed?",
    "The commit is in place, but the push was rejected: the token has expired. Run `gh auth login` and tell me when you're in.",
    "I can't tell which tenant is affected. If you paste the failing request, I'll trace it.",
    "Two ways to do this:\n\n1. **Keep the column** (recommended)\n2. **Move it to a table**\n\nReply with 1 or 2.",
    "## Storage\n\nOne row a device, keyed by serial number, with old rows pruned nightly.\n\nDoes this design look right?",
    "The dry run lists 412 rows to delete. Nothing has been changed. If you confirm, I'll run it for real.",
    "The schema is updated and tests pass. One decision for you: should guests keep their carts?",
    "Implemented the upload and its tests, which pass against the local mock of the bucket. I need your access key to go on.",
    "El problema es que la caché nunca caduca. La solución sería ponerle un plazo de una hora. ¿Lo aplico?",
    "El commit está hecho, pero el push falló por permisos. Inicia sesión con `gh auth login` y continúo.",
    "No puedo reproducirlo. Si me pasas la traza completa, lo localizo.",
    "Hay dos caminos:\n\n1. Migrar ahora\n2. Mantener ambas tablas\n\n¿Cuál prefieres?",
    "No he tocado nada todavía. En cuanto me confirmes, borro las ramas.",
    "方案写在文档里。你确认之后，我再动手改代码。",
  ])("is blocked by %j", (message) => expect(verdictOf(message)).toBe("blocked"));

  test.each([
    "Once you merge it, I can start on the docs. Everything is done.",
    "Everything is done. Once you merge it, I can start on the docs.",
    "Implemented the retry in `client.ts`.\n\nValidation:\n- `npm test` passed\n\nIf you want, I can add a backoff next.",
    "Fixed the race. I couldn't run the browser tests here, so CI will be their first run.",
    "Done. The root cause was a stale lock file. Want me to open a PR, or leave it on the branch?",
    "Fixed the crash. The cause is a null user. Want me to add a regression test?",
    "The tests are running in the background, and I'll continue once they finish.",
    "Pushed to `main`. Say the word if you want a release too.",
    "Updated the importer.\n\nNext steps:\n1. Run the migration\n2. Restart the worker",
    "The review is complete, with no serious findings. Want me to dig into any of the minor ones?",
    "Merged the first phase. What remains:\n- Search\n- Export\n\nWhich would you like to tackle next?",
    "A closure keeps its variables alive. Imagine a loop that makes ten of them. What would each one print?\n\nHint: look at `var`.",
    "Listo. Añadí la validación y las pruebas pasan. Si quieres, puedo abrir el PR.",
    "He actualizado el importador. ¿Quieres que lo documente también, o lo dejamos así?",
    "Ya está corregido. Si vuelve a fallar, pásame el log.",
    "已修复登录问题。部署时遇到报错，把日志发我即可。",
  ])("is done with %j", (message) => expect(verdictOf(message)).toBe("done"));
});

describe("a proposal that awaits a go-ahead is blocked, whatever else is called finished", () => {
  test.each([
    "The investigation is complete. Two workers share one temp folder. Shall I go ahead and separate them?",
    "Fixed the typo on the way. The slow page needs an index on `email`.\n\nWould you like me to apply this fix?",
    "Updated the plan with your notes.\n\nWhich approach do you want: a view (more flexible) or a second table?",
    "The helper is only called from the importer, and its name suggests a general use. Want me to move it there?",
    "El análisis está completo. Los dos procesos comparten una carpeta temporal. ¿Quieres que aplique esta solución?",
    "设计文档已写好，放在项目的文档目录里。你是否同意这个方案？",
  ])("%j", (message) => expect(verdictOf(message)).toBe("blocked"));

  test("and so is an open question at the end of a long discussion", () => {
    const discussion = "A queue keeps the order, at the price of one more service to run. ".repeat(25);
    expect(verdictOf(`${discussion}\n\nIs the order a hard requirement?`)).toBe("blocked");
  });
});

describe("a wait that is worded as a statement is blocked", () => {
  test.each([
    "Three points are open, each marked above. Answer those and the spec is done.",
    "The edit is two lines. Once plan mode is off, I'll make it.",
    "The steps are in the plan file. When you want them carried out, say so.",
    "The hook is now registered. Could you push another commit?",
  ])("%j", (message) => expect(verdictOf(message)).toBe("blocked"));
});

describe("what the agent offers or promises after its work is no wait", () => {
  test.each([
    "Step 3 done, with its tests. Want me to start step 4 now, or tidy the README first?",
    "The benchmark is running. Will report back with the numbers.",
    "Three reviewers are at work. I'll merge their notes as they report back.",
    "环境都搞定，依赖也是最新的。需要我帮你开始写第一个模块吗？",
    "这个函数只在启动的时候读一次配置，所以改了配置要重启。需要我帮你看看它的实现吗？",
  ])("%j", (message) => expect(verdictOf(message)).toBe("done"));
});

describe("a question that is not put to the person asks nothing", () => {
  test.each([
    ["in a code block", "The prompt:\n```\nWhich one do you want?\n```"],
    ["in a code block that is never closed", "The prompt:\n~~~\nWhich one do you want?"],
    ["in a nested code block", "The page:\n````md\n```\nWhich one?\n```\n````"],
    ["in inline code", "The type is `string?`"],
    ["in an operator", "It reads user?.name"],
    ["in an address", "See https://example.com/search?q=which"],
    ["in quotes", 'The dialog says "Should I delete this file?"'],
    ["in a block quote", "The ticket reads:\n> Which one should we keep?"],
    ["in a table", "| page | title |\n|---|---|\n| faq | Which plan is for me? |"],
    ["in a heading", "## Which one is faster?\nThe second, by a third."],
    ["that the message answers", "Why did it fail? The cache was stale."],
    ["answered with a yes or no", "Is it thread safe? Yes, each call has its own buffer."],
    ["far from the end", `Should I use a lock?\n\n${"The queue has one writer, so it needs none. ".repeat(20)}`],
  ])("%s", (_, message) => expect(readClosing(message)).toEqual({ verdict: "done" }));
});

test("a real question beside finished work that fits no rule is unsure", () => {
  expect(readClosing("I've added the export. Is the old format still in use?")).toEqual({
    verdict: "unsure",
    request: "Is the old format still in use?",
  });
});

describe.each([
  [
    "Spanish",
    "¿Uso Postgres o SQLite?",
    "Necesito que me pases la clave de la API.",
    "He corregido el error. ¿Quieres que haga el commit?",
  ],
  [
    "Portuguese",
    "Qual opção você prefere?",
    "Preciso que você crie o repositório.",
    "Corrigi o erro. Quer que eu faça o commit?",
  ],
  [
    "French",
    "Dois-je supprimer la table ?",
    "J'ai besoin de votre clé pour continuer.",
    "J’ai corrigé le bug. Veux-tu que je le documente aussi ?",
  ],
  [
    "German",
    "Soll ich Postgres oder SQLite nehmen?",
    "Ich brauche den Namen der Datenbank.",
    "Ich habe den Fehler behoben. Soll ich das auch dokumentieren?",
  ],
  [
    "Italian",
    "Quale preferisci?",
    "Mi serve la chiave per continuare.",
    "Ho corretto il bug. Vuoi che faccia anche il commit?",
  ],
  ["Russian", "Какой вариант выбрать?", "Пришлите, пожалуйста, лог.", "Я исправил ошибку. Хотите, я добавлю тесты?"],
  ["Polish", "Którą opcję wolisz?", "Proszę, podaj adres serwera.", "Poprawiłem błąd. Czy chcesz, żebym dodał test?"],
  ["Chinese", "你想用哪个数据库？", "请提供服务器的地址。", "问题已修复。需要我提交吗？"],
  ["Japanese", "どちらを使いますか？", "接続先を教えてください。", "修正しました。コミットしましょうか？"],
  ["Korean", "어느 쪽을 사용할까요?", "서버 주소를 알려주세요.", "오류를 수정했습니다. 커밋할까요?"],
])("in %s", (_, question, request, offer) => {
  test("a question blocks", () => expect(verdictOf(question)).toBe("blocked"));
  test("a request without a question mark blocks", () => expect(verdictOf(request)).toBe("blocked"));
  test("an offer after finished work does not", () => expect(verdictOf(offer)).toBe("done"));
});

describe("in a language without a word list", () => {
  test.each(["Kumpaa tietokantaa käytän?", "أي قاعدة بيانات أستخدم؟", "Ποια βάση θέλετε\u037e", "Ποια βάση θέλετε;"])(
    "the bare question %j blocks",
    (message) => expect(verdictOf(message)).toBe("blocked"),
  );

  test("a question at the end of a longer message is unsure", () => {
    const report = "Korjasin virheen kirjautumisessa. Kaikki testit menevät nyt läpi, myös hitaat integraatiotestit.";
    expect(verdictOf(`${report} Teenkö commitin?`)).toBe("unsure");
    expect(verdictOf(report)).toBe("done");
  });
});

describe("the request is quoted as it stands", () => {
  test("without what comes before and after it", () => {
    const { request } = readClosing("The build stops at once. What does `make -v` print? That will tell.");
    expect(request).toBe("What does `make -v` print?");
  });

  test("with the options after it", () => {
    const asked = "**Which range?**\r\n\r\n1. Last week\r\n2. Last month";
    expect(readClosing(`The report takes a range.\r\n\r\n${asked}\r\n\r\nThanks!`).request).toBe(asked);
  });

  test("with the options on its own line", () => {
    const asked = "Which do you prefer? 1. A cron job 2. A queue";
    expect(readClosing(`There are two ways. ${asked}`).request).toBe(asked);
  });

  test("with the options before it", () => {
    const asked = "- Patch it\n- Replace it\n\nWhich one?";
    expect(readClosing(`There are two ways.\n${asked}`).request).toBe(asked);
  });
});

describe("a message of several megabytes", () => {
  test.each(["word ", "?", "`", '"', "\n", " ", "```\n", "- a?\n", "https://", "once you ", "已", "*"])(
    "made of %j is read at its end",
    (filler) => {
      const { verdict, request } = readClosing(
        `${filler.repeat(4_000_000 / filler.length / 2).repeat(2)}\n\nWhich one?`,
      );
      expect(verdict).toBe("blocked");
      expect(request).toMatch(/Which one\?$/);
      expect(request?.length).toBeLessThan(10_000);
    },
  );

  test("is not read in the middle, where a stray fence would hide the rest", () => {
    const filler = "The queue has one writer.\n".repeat(100_000);
    const question = "Should I keep the lock or remove it?";
    expect(verdictOf(`${filler}\`\`\`\n${filler}${question}`)).toBe("blocked");
  });

  test("is understood when it is cut inside a code block", () => {
    const code = `\`\`\`\n${"Which one?\n".repeat(300_000)}\`\`\``;
    expect(verdictOf(`I've added the prompts.\n${code}`)).toBe("done");
    expect(verdictOf(`This would be the file.\n${code}\nMay I overwrite it?`)).toBe("blocked");
  });
});

test("every phrase of every language compiles, and none matches an empty text", () => {
  for (const language of LANGUAGES) {
    for (const kind of Object.keys(language.phrases)) expect(speaking([language])(kind, "")).toBe(false);
  }
});

test("loading the module compiles no pattern", async () => {
  vi.resetModules();
  const sources: string[] = [];
  const construct = (target, args) => {
    sources.push(String(args[0]));
    return new target(...args);
  };
  vi.stubGlobal("RegExp", new Proxy(RegExp, { construct }));
  try {
    const fresh = await import("../src/closing/read-closing.ts");
    const wordLists = () => sources.filter((source) => source.includes("should"));
    expect(wordLists()).toEqual([]);
    fresh.readClosing("Should I go on?");
    expect(wordLists()).not.toEqual([]);
  } finally {
    vi.unstubAllGlobals();
  }
});
