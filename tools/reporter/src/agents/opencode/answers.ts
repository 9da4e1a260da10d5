import { type Answer, formsTakenBy, messageOf, type Observation, type ObservationOf } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { type AskPlace, askPlaceOf } from "../../answering/ask-place.ts";
import { contentOf } from "../../answering/content.ts";
import { type HeldAsk, holdAsk } from "../../answering/held-ask.ts";
import { openInbox } from "../../answering/inbox.ts";
import { answerModeOf, turnAnsweringOff } from "../../answering/mode.ts";
import { ensureCourier } from "../../courier/start.ts";
import type { InstallPaths } from "../../install-paths.ts";
import { settingsOrCautious } from "../../settings.ts";
import type { Submission } from "../../spool/submit.ts";
import type { Fields } from "../payload.ts";
import { Afterwords } from "./afterwords.ts";
import { ChangedInterface, OpenCodeApi, type PluginContext } from "./api.ts";
import { OpenRequests } from "./open-requests.ts";
import { askFor, type Request, type RequestAsk } from "./requests.ts";

const AGENT = "opencode";
const TURN_ENDS = ["turn_ended", "turn_failed", "interrupted"];
const COURIER_CHECK_MS = 2000;

interface AnswersParts {
  paths: InstallPaths;
  context: PluginContext;
  env: Environment;
  warn(problem: unknown): void;
}

/** An open request that may be answered from elsewhere. */
interface Dialog {
  request: Request;
  observation: ObservationOf<"blocked">;
  place: AskPlace;
  /** Its present ask, and whether the request was its session's only one when that was made. */
  offer?: { held?: HeldAsk; wasAlone: boolean };
}

/** The plugin's part in answering. None of its faults escapes, or keeps an event from being reported. */
export class Answers {
  readonly #parts: AnswersParts;
  readonly #requests = new OpenRequests();
  readonly #afterwords = new Afterwords();
  readonly #dialogs = new Set<Dialog>();
  /** By the id that the gateway knows: the session that a reply goes to, and how to close its inbox. */
  readonly #inboxes = new Map<string, { session: string; close(): void }>();
  #courierCheck?: NodeJS.Timeout;

  constructor(parts: AnswersParts) {
    this.#parts = parts;
  }

  /** Takes each of the plugin's events. `report` spools it, and calls `prepare` first. */
  follow(payload: Fields, report: () => void): void {
    this.#guarded(() => this.#requests.note(payload));
    this.#afterwords.pass(payload, report);
    this.#offerAll();
  }

  /** Marks the dialogs that will get an ask, and opens an inbox for a turn that has ended. */
  prepare(submissions: Submission[]): void {
    for (const { observation } of submissions) {
      this.#guarded(() => {
        if (observation.kind === "ended") this.#closeInboxes(({ session }) => session === observation.sessionId);
        const isWanted = observation.kind === "blocked" || TURN_ENDS.includes(observation.kind);
        // `opencode run` rejects each request at once, and leaves when its turn ends.
        if (!isWanted || observation.attended === false) return;
        const place = askPlaceOf(this.#parts.paths.home, this.#parts.env, observation);
        if (!place) return;
        const api = new OpenCodeApi(this.#parts.context.client);
        if (observation.kind === "blocked") this.#admit(observation, place);
        else this.#openInbox(observation, place, api);
      });
    }
  }

  #guarded(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.#fault(error);
    }
  }

  #fault(error: unknown): void {
    const { paths, warn } = this.#parts;
    if (error instanceof ChangedInterface) {
      for (const dialog of this.#dialogs) this.#drop(dialog);
      this.#guarded(() => turnAnsweringOff(paths.home, AGENT, error.message));
      this.#guarded(() => this.#closeInboxes(() => true));
    } else warn(error);
  }

  #sendsText(): boolean {
    return settingsOrCautious(this.#parts.paths.home, this.#parts.env).sendText;
  }

  #askOf({ request, observation }: Dialog): RequestAsk {
    const ask = askFor(request, this.#parts.context);
    // An afterword would begin a subagent's turn that its parent no longer waits for.
    const deniable = ask.draft.deniable !== false && !(ask.afterword && observation.actor);
    return { ...ask, draft: { ...ask.draft, deniable: deniable && this.#requests.isAlone(request) } };
  }

  #admit(observation: ObservationOf<"blocked">, place: AskPlace): void {
    const request = this.#requests.get(observation.call ?? "");
    if (!request || [...this.#dialogs].some((dialog) => dialog.request === request)) return;
    const dialog = { request, observation, place };
    if (formsTakenBy(contentOf("", this.#askOf(dialog).draft, this.#sendsText())).length > 0)
      observation.answerable = true;
    this.#dialogs.add(dialog);
    // While a dialog waits, no event comes that would replace a courier that has died.
    const { paths, env } = this.#parts;
    this.#courierCheck ??= setInterval(
      () => this.#guarded(() => ensureCourier(paths, place.spool, env)),
      COURIER_CHECK_MS,
    ).unref();
  }

  #drop(dialog: Dialog): void {
    dialog.offer?.held?.close("gone");
    this.#dialogs.delete(dialog);
    if (this.#dialogs.size > 0) return;
    clearInterval(this.#courierCheck);
    this.#courierCheck = undefined;
  }

  /** An ask never changes, so one whose Deny has become safe or unsafe is replaced. */
  #offerAll(): void {
    for (const dialog of this.#dialogs) {
      const { request, offer } = dialog;
      if (!this.#requests.get(request.id)) this.#drop(dialog);
      else if (offer?.wasAlone !== this.#requests.isAlone(request)) this.#guarded(() => this.#offer(dialog));
    }
  }

  #offer(dialog: Dialog): void {
    const { request, observation, place } = dialog;
    const { spool, agent, sessionId } = place;
    const { at, actor, call } = observation;
    dialog.offer?.held?.close("gone");
    const offer: Dialog["offer"] = { wasAlone: this.#requests.isAlone(request) };
    dialog.offer = offer;
    const { draft } = this.#askOf(dialog);
    const held = holdAsk({ spool, draft, sendText: this.#sendsText(), at, agent, sessionId, actor, call });
    offer.held = held;
    void held?.answer.then(async (answer) => {
      if (!answer || dialog.offer !== offer || !this.#dialogs.has(dialog)) return;
      // From here on, only the outcome closes this ask. OpenCode's event about our own answer comes before that.
      offer.held = undefined;
      const isApplied = await this.#apply(dialog, draft.text, answer).catch((error: unknown) => this.#fault(error));
      held.close(isApplied ? "applied" : "gone");
      this.#offerAll();
    });
  }

  /** Resolves to whether OpenCode took the answer. */
  async #apply(dialog: Dialog, shown: string, answer: Answer): Promise<boolean> {
    const { id, session } = dialog.request;
    const { draft, posting, afterword } = this.#askOf(dialog);
    if ("decision" in answer && answer.decision === "deny" ? !draft.deniable : draft.text !== shown) {
      dialog.offer = undefined;
      return false;
    }
    this.#drop(dialog);
    const api = new OpenCodeApi(this.#parts.context.client);
    const taking = api.answer(id, posting(answer)).catch((error: unknown) => {
      // A call can also fail because OpenCode is leaving, which closes its requests.
      const isChanged = this.#requests.get(id) && !(error instanceof ChangedInterface);
      throw isChanged ? new ChangedInterface(`the answer to a dialog failed (${messageOf(error)}).`) : error;
    });
    const text = afterword?.(answer);
    if (text) {
      const say = async (): Promise<boolean> =>
        (await taking.catch(() => false)) && this.#prompt(api, session, { text, synthetic: true });
      this.#afterwords.owe(session, say);
    }
    const isTaken = await taking;
    this.#requests.forget(id);
    return isTaken;
  }

  async #prompt(api: OpenCodeApi, ...prompt: Parameters<OpenCodeApi["prompt"]>): Promise<boolean> {
    try {
      await api.prompt(...prompt);
      return true;
    } catch (error) {
      this.#fault(error);
      return false;
    }
  }

  /** Under `run` several sessions share one id, and a reply is for the one whose turn ended last. */
  #openInbox({ sessionId: session }: Observation, place: AskPlace, api: OpenCodeApi): void {
    const takesReplies = (): boolean => answerModeOf(place.spool, AGENT) === "all";
    const take = (text: string): void => {
      if (takesReplies()) void this.#prompt(api, session, { text });
    };
    this.#inboxes.get(place.sessionId)?.close();
    this.#inboxes.delete(place.sessionId);
    if (!takesReplies()) return;
    this.#inboxes.set(place.sessionId, { session, close: openInbox(place.spool.home, place, take, this.#parts.warn) });
  }

  #closeInboxes(matches: (inbox: { session: string }) => boolean): void {
    for (const [id, inbox] of this.#inboxes) if (matches(inbox) && this.#inboxes.delete(id)) inbox.close();
  }
}
