import { existsSync, type FSWatcher, watch } from "node:fs";
import { type Answer, type AskContent, type AskOffer, checkAnswer, formsTakenBy, shownOf } from "@agentbeacon/contract";
import { readJson, writeJson } from "#files";
import { log } from "../log.ts";
import { identify } from "../os/processes.ts";
import { pathIn, type Spool } from "../paths.ts";
import { type AnswerFile, type AskFile, askPath, closeAskFile, type PrintedFile } from "./ask-files.ts";
import { type AskDraft, contentOf } from "./content.ts";
import { answerModeOf } from "./mode.ts";

/** How often it looks without being told of a change, in case the system has no file watchers left. */
const LOOK_MS = 1000;

/** Not imported: every hook would load it, and it is slow to load. */
const crypto = (): typeof import("node:crypto") => process.getBuiltinModule("node:crypto");

export interface AskRequest extends Omit<AskOffer, "content"> {
  spool: Spool;
  draft: AskDraft;
  sendText: boolean;
  /** When its dialog was seen: no earlier than the `at` of its `blocked` observation, which must be spooled by now. */
  at: number;
}

export interface HeldAsk {
  id: string;
  /**
   * The one answer, checked against what was offered, with the agent's own labels for options. Null once the ask has
   * closed without one. It never rejects.
   */
  answer: Promise<Answer | null>;
  /** Call it once the agent has taken the answer (`applied`), or when the dialog is over. Only the first call counts. */
  close(outcome: "applied" | "gone"): void;
  /** In place of `close`: the courier is to see whether the agent takes the answer. */
  leaveToCourier(screenFile: string): void;
}

function take(content: AskContent, draft: AskDraft, { hash, answer }: AnswerFile): Answer {
  if (hash !== crypto().createHash("sha256").update(shownOf(content)).digest("hex"))
    throw new Error("it is for another text than this machine's");
  checkAnswer(content, answer);
  if (!("answers" in answer)) return answer;
  const labelOf = (question: number, shown: string): string =>
    draft.questions?.[question]?.options[content.questions[question]?.options.indexOf(shown) ?? -1]?.label ?? shown;
  return { answers: answer.answers.map((chosen, question) => chosen.map((shown) => labelOf(question, shown))) };
}

/**
 * Offers one dialog, or one turn's end, to be answered from elsewhere. Undefined if this machine does not allow that, or
 * if nothing could be said to it. The courier closes the ask when its dialog does, or when this process is gone.
 * An open ask does not keep this process alive, since that may be the agent's own.
 */
export function holdAsk({ spool, draft, sendText, at, ...dialog }: AskRequest): HeldAsk | undefined {
  const isAllowed = (): boolean =>
    (draft.kind === "reply" ? ["all"] : ["all", "dialogs"]).includes(answerModeOf(spool, dialog.agent));
  const id = crypto().randomBytes(16).toString("hex");
  const content = isAllowed() && contentOf(id, draft, sendText);
  if (!content || formsTakenBy(content).length === 0) return undefined;
  const file: AskFile = { offer: { ...dialog, content }, at, holder: identify(process.pid) };
  writeJson(askPath(spool, id, "ask"), file);

  let resolve: (answer: Answer | null) => void = () => {};
  const answer = new Promise<Answer | null>((settle) => {
    resolve = settle;
  });
  let isClosed = false;
  let watcher: FSWatcher | undefined;
  const timer = setInterval(look, LOOK_MS).unref();

  function settle(taken: Answer | null): void {
    clearInterval(timer);
    watcher?.close();
    resolve(taken);
  }
  function close(outcome: "applied" | "gone"): void {
    settle(null);
    if (isClosed) return;
    isClosed = true;
    try {
      closeAskFile(spool, id, outcome);
    } catch (error) {
      log(spool.home, "cannot close an ask", error);
    }
  }
  function leaveToCourier(screenFile: string): void {
    writeJson(askPath(spool, id, "printed"), { at: Date.now(), screenFile } satisfies PrintedFile);
    isClosed = true;
  }
  function look(): void {
    try {
      const given = readJson<AnswerFile>(askPath(spool, id, "answer"));
      if (given && !isAllowed()) throw new Error("answering has been turned off");
      if (given) settle(take(content as AskContent, draft, given));
      else if (!existsSync(askPath(spool, id, "ask"))) {
        isClosed = true;
        settle(null);
      }
    } catch (error) {
      log(spool.home, "an answer was not applied", error);
      close("gone");
    }
  }

  const unwatched = (error: unknown): void => log(spool.home, "cannot watch for an answer", error);
  try {
    watcher = watch(pathIn(spool, "asks"), { persistent: false }, (_, name) => name?.startsWith(id) && look());
    watcher.on("error", unwatched);
  } catch (error) {
    unwatched(error);
  }
  look();
  return { id, answer, close, leaveToCourier };
}
