import { codeOf, messageOf } from "@agentbeacon/contract";
import { useEffect, useState } from "preact/hooks";
import { post } from "./api.ts";

interface ChatLink<Result> {
  /** What there is to say. Null until there is something. */
  words: string | null;
  /** False until the link has been checked, and once no press could do anything. */
  usable: boolean;
  press(wordsFor: (result: Result) => string): Promise<void>;
}

const isSpent = (error: unknown): boolean => ["conflict", "not_found"].includes(codeOf(error) ?? "");

/** The state of a link in a chat message. A check that fails for a passing reason leaves it to the press. */
export function useChatLink<Result>(secret: string): ChatLink<Result> {
  const path = `actions/${encodeURIComponent(secret)}`;
  const [state, setState] = useState({ words: null as string | null, usable: false });
  useEffect(() => {
    post(`${path}/check`).then(
      () => setState({ words: null, usable: true }),
      (error) => setState({ words: isSpent(error) ? messageOf(error) : null, usable: !isSpent(error) }),
    );
  }, []);
  async function press(wordsFor: (result: Result) => string): Promise<void> {
    setState({ words: "Sending…", usable: true });
    try {
      setState({ words: wordsFor(await post<Result>(path)), usable: false });
    } catch (error) {
      setState({ words: messageOf(error), usable: !isSpent(error) });
    }
  }
  return { ...state, press };
}
