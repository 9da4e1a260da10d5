import { codeOf, type LoginState, messageOf } from "@agentbeacon/contract";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { post } from "../api.ts";
import { Action, Banner } from "../parts/notices.tsx";
import { replaceRoute } from "../route.ts";

interface LoginProps {
  code: string;
  state: LoginState | null;
  error: string | null;
}

/** Some link previewers run scripts, so opening the link is not enough: it takes a press of the button. */
export function Login({ code, state, error }: LoginProps): JSX.Element {
  const [failure, setFailure] = useState<unknown>(null);
  const [checked, setChecked] = useState(false);
  useEffect(() => {
    if (code)
      post("login/check", { code })
        .catch(setFailure)
        .finally(() => setChecked(true));
  }, []);
  async function logIn(): Promise<void> {
    try {
      await post("login", { code });
    } catch (refusal) {
      return setFailure(refusal);
    }
    replaceRoute("");
    location.reload();
  }
  const trouble = failure ? messageOf(failure) : error;
  const spent = codeOf(failure) === "unauthorized";
  return (
    <main class="login">
      <img src="icon.svg" alt="" width="56" height="56" />
      <h1>AgentBeacon</h1>
      {state?.notice && <p class="notice">{state.notice}</p>}
      {trouble && <Banner title="">{trouble}</Banner>}
      {checked && !spent && (
        <>
          <p class="lead">This link works once. Use it in the browser that should stay logged in.</p>
          <Action class="primary" act={logIn}>
            Log in this browser
          </Action>
        </>
      )}
      {state?.viewer && <a href="#/">You are already logged in. Go to the board</a>}
      {state && !state.viewer && (!code || spent) && (
        <>
          <p class="lead">To log in, run this on the gateway or on any machine that is connected to it.</p>
          <code>agentbeacon open</code>
          <p class="lead">It opens a browser there, and prints a QR code for your phone.</p>
        </>
      )}
    </main>
  );
}
