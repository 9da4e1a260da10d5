import { expect } from "vitest";
import { answerer } from "../../support/answering.ts";

/** A person with a phone that may answer. Each answer waits for its ask, gives it, and waits until it is applied. */
export async function startThumb(gateway) {
  const phone = await answerer(gateway);
  async function give(kind, answer) {
    const ask = await phone.next(kind);
    expect(await phone.answer(ask.id, answer)).toMatchObject({ status: 200 });
    await phone.becomes(ask.id, "applied");
    return ask;
  }
  return {
    phone,
    allow: (kind = "permission") => give(kind, { decision: "allow" }),
    deny: (message, kind = "permission") => give(kind, { decision: "deny", message }),
    /** For an ask with one question. */
    choose: (...labels) => give("question", { answers: [labels] }),
    reply: (text) => give("reply", { text }),
    /** Taps Allow, but `first` runs before the tap reaches the gateway. Waits until the tap is known to be too late. */
    async allowTooLate(first) {
      const ask = await phone.next();
      await first();
      await phone.answer(ask.id, { decision: "allow" });
      await phone.becomes(ask.id, "gone");
    },
  };
}
