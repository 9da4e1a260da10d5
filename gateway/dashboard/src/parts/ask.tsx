import type { Answer, Ask, Session } from "@agentbeacon/contract";
import type { JSX, RefObject } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Draft, draftName, drafts, keepDraft, outcomes, readAsk, sendAnswer } from "../answering.ts";
import { useLoad } from "../loading.ts";
import { Viewer } from "../viewer.ts";
import { titleOf } from "../wording.ts";
import { AskText, Questions } from "./ask-content.tsx";
import { GuardedAction } from "./guarded-action.tsx";
import { LoadError, WithCode } from "./notices.tsx";

const RETRY_MS = 3000;

interface FormProps {
  session: Session;
  ask: Ask;
  draft: Draft;
}

function TextBox({ session, ask, draft }: FormProps): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  // Only just after it was unfolded. A row that is drawn anew must not take the focus, or bring up the keyboard.
  useLayoutEffect(() => {
    if (draft.text !== undefined) return;
    box.current?.focus();
    keepDraft(session, { ...draft, text: "" });
  }, []);
  return (
    <label class="typed">
      {ask.kind === "reply" ? "Your reply" : "Reason for denying, which the agent is told"}
      <textarea
        ref={box}
        rows={3}
        dir="auto"
        value={draft.text ?? ""}
        onInput={({ currentTarget }) => keepDraft(session, { ...draft, unfolded: ask.id, text: currentTarget.value })}
      />
    </label>
  );
}

function whyNotWhole({ text }: Ask): string {
  const cause = text
    ? "This is not all of it: a part was too long, masked as a secret, or not given by the agent."
    : "The work machine does not send this text.";
  return `${cause} So only the terminal can say yes.`;
}

/** The buttons come last, so that they cannot be reached without passing all that they answer. */
function Form({ session, ask, draft }: FormProps): JSX.Element {
  const { id, kind, takes, explanation } = ask;
  const { name, cutOff } = useContext(Viewer);
  const isAnswered = outcomes.use().some((outcome) => outcome.id === id && outcome.stage !== "failed");
  const choices = draft.choices ?? ask.questions.map(() => []);
  const text = draft.text?.trim() ?? "";
  const typing = kind === "reply" || draft.unfolded === id;
  const button = (label: string, answer: Answer, isReady = true): JSX.Element => (
    <GuardedAction
      class={label === "Deny" ? "" : "primary"}
      subject={id}
      disabled={cutOff || isAnswered || !isReady}
      act={async () => void sendAnswer(session, id, answer, name)}
    >
      {label}
    </GuardedAction>
  );
  return (
    <>
      {explanation && (
        <p class="explanation">
          The agent says: <bdi>{explanation}</bdi>
        </p>
      )}
      {takes.includes("answers") ? (
        <Questions ask={ask} choices={choices} onChoose={(now) => keepDraft(session, { ...draft, choices: now })} />
      ) : (
        <AskText ask={ask} />
      )}
      {kind !== "reply" && !ask.whole && <p class="remark">{whyNotWhole(ask)}</p>}
      {kind !== "reply" && !takes.includes("deny") && <p class="remark">Only the terminal can deny this.</p>}
      {typing && <TextBox session={session} ask={ask} draft={draft} />}
      {!typing && takes.includes("deny") && (
        <button type="button" class="as-link" onClick={() => keepDraft(session, { ...draft, unfolded: id })}>
          Add a reason to deny
        </button>
      )}
      <div class="answers">
        {kind === "reply" && (
          <button type="button" class="button" onClick={() => keepDraft(session, undefined)}>
            {text ? "Discard" : "Cancel"}
          </button>
        )}
        {takes.includes("deny") && button("Deny", { decision: "deny", ...(text && { message: text }) })}
        {takes.includes("allow") && button("Allow", { decision: "allow" })}
        {takes.includes("answers") &&
          button(
            "Send",
            { answers: choices },
            choices.every((chosen) => chosen.length > 0),
          )}
        {takes.includes("text") && button("Send", { text }, text !== "")}
      </div>
    </>
  );
}

function LoadedForm({ session, id, draft }: Omit<FormProps, "ask"> & { id: string }): JSX.Element | null {
  const loaded = useLoad(() => readAsk(id), [id]);
  const { data: ask, error, reload } = loaded;
  // After the gateway's restart, the text is missing until the work machine has offered it again.
  useEffect(() => {
    if (!error) return;
    const timer = setInterval(() => document.hidden || reload(), RETRY_MS);
    return () => clearInterval(timer);
  }, [error]);
  if (!ask) return <LoadError of={loaded} />;
  return ask.state === "open" ? <Form session={session} ask={ask} draft={draft} /> : null;
}

/** Whether the element has been within a screen's height of the view. */
function useHasBeenNear(element: RefObject<HTMLElement | null>): boolean {
  const [near, setNear] = useState(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { rootMargin: "100% 0px" },
    );
    observer.observe(element.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  return near;
}

/** A session's ask. Its text is fetched only when it is about to be seen. Give it the ask's id as its key. */
export function AskPanel({ session, id }: { session: Session; id: string }): JSX.Element {
  const panel = useRef<HTMLFieldSetElement>(null);
  const near = useHasBeenNear(panel);
  const draft = drafts.use()[draftName(session)] ?? {};
  const folded = session.ask?.kind === "reply" && draft.unfolded !== id && !draft.text;
  return (
    <fieldset class={folded ? "ask" : "ask open"} aria-label={`Answer ${titleOf(session)}`} data-ask={id} ref={panel}>
      {folded ? (
        <button type="button" class="as-link" onClick={() => keepDraft(session, { unfolded: id })}>
          Reply
        </button>
      ) : (
        near && <LoadedForm session={session} id={id} draft={draft} />
      )}
    </fieldset>
  );
}

/** Tells a browser that may not answer how it could, while one of these sessions has a dialog to answer. */
export function AnswerHint({ sessions }: { sessions: Session[] }): JSX.Element | null {
  const { rights } = useContext(Viewer);
  if (rights.includes("answer") || !rights.includes("acknowledge")) return null;
  if (!sessions.some(({ ask }) => ask && ask.kind !== "reply")) return null;
  return (
    <p class="footnote">
      <WithCode text="To answer from here, log in with `agentbeacon open --answer` on the gateway's own machine." />
    </p>
  );
}
