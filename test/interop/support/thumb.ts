import { expect, onTestFinished } from "vitest";
import { launchChromium, openToAnswer, tapToAnswer } from "../../../gateway/dashboard/test/browser.ts";
import { answerer } from "../../support/answering.ts";

/**
 * A person with a phone that may answer: Chromium, on the board. Each answer waits for its ask, is given by taps, and
 * waits until the page says that it was applied. `phone` looks at the asks through the API.
 */
export async function startThumb(gateway) {
  const phone = await answerer(gateway);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await openToAnswer(gateway, [], browser);

  const panelOf = ({ id }) => page.locator(`[data-ask="${id}"]`);
  async function reads({ id }, words) {
    const outcome = page.locator(`[data-outcome="${id}"]`);
    await outcome.getByText(words).waitFor({ timeout: 60_000 });
    // Good news may have left by itself already.
    await outcome.getByRole("button").evaluateAll(([close]) => close?.click());
  }
  async function give(kind, button, words, prepare = async (_panel) => {}) {
    const ask = await phone.next(kind);
    const panel = panelOf(ask);
    await prepare(panel);
    if (button === "Allow") expect(await panel.locator("pre").textContent()).toBe(ask.text);
    await tapToAnswer(page, panel, button);
    await reads(ask, words);
    await phone.becomes(ask.id, "applied");
    return ask;
  }
  const types = (unfold, text) => async (panel) => {
    if (!text) return;
    await panel.getByRole("button", { name: unfold }).tap();
    await panel.getByRole("textbox").fill(text);
  };
  return {
    phone,
    allow: (kind = "permission") => give(kind, "Allow", /^Allowed\.$/),
    deny: (message, kind = "permission") => give(kind, "Deny", /^Denied\.$/, types("Add a reason", message)),
    /** For an ask with one question. */
    choose: (...labels) =>
      give("question", "Send", /^Answered\.$/, async (panel) => {
        for (const label of labels) await panel.locator(`input[value=${JSON.stringify(label)}]`).tap();
      }),
    reply: (text) => give("reply", "Send", /^Replied\.$/, types("Reply", text)),
    /** Taps Allow, but `first` runs before the tap reaches the gateway. Waits until the page says it was too late. */
    async allowTooLate(first) {
      const ask = await phone.next();
      const held = [];
      await page.route(`**/asks/${ask.id}/answer`, (route) => void held.push(route));
      await tapToAnswer(page, panelOf(ask), "Allow");
      await expect.poll(() => held.length).toBe(1);
      await first();
      await held[0].continue();
      await reads(ask, "Too late: already answered at the terminal");
      await phone.becomes(ask.id, "gone");
    },
  };
}
