import { messageOf } from "@agentbeacon/contract";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Loaded } from "../loading.ts";

const TOAST_MS = 8000;

interface Titled {
  title: string;
  children?: ComponentChildren;
}

/**
 * Shows what is in backticks as code, which is how the gateway's own sentences mark commands. Never use it for an
 * agent's text.
 */
export function WithCode({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Banner({ title, children }: Titled): JSX.Element {
  return (
    <p class="banner" role="alert" data-type="failed">
      <strong>{title}</strong> {typeof children === "string" ? <WithCode text={children} /> : children}
    </p>
  );
}

/** The placeholder for a view that has nothing to show. */
export function Blank({ title, children }: Titled): JSX.Element {
  return (
    <div class="blank card" role="status">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function LoadError({ of }: { of: Loaded<unknown> }): JSX.Element | null {
  if (!of.error) return null;
  return (
    <Banner title="Could not load this.">
      <WithCode text={of.error} />{" "}
      <button type="button" class="as-link" onClick={of.reload}>
        Try again
      </button>
    </Banner>
  );
}

let setToast: ((message: string) => void) | undefined;

export const showToast = (message: string): void => setToast?.(message);

export function Toast(): JSX.Element {
  const [message, setMessage] = useState("");
  setToast = setMessage;
  useEffect(() => {
    const timer = setTimeout(() => setMessage(""), TOAST_MS);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div class="toast" role="alert">
      {message && <WithCode text={message} />}
    </div>
  );
}

export interface ActionProps {
  act(button: HTMLButtonElement): Promise<unknown>;
  children: ComponentChildren;
  class?: string;
  label?: string;
  disabled?: boolean;
  attributes?: JSX.IntrinsicElements["button"];
}

/** A button that calls the gateway. It makes one call at a time, and shows the error if that fails. */
export function Action({ act, children, class: kind = "", label, disabled, attributes }: ActionProps): JSX.Element {
  const [busy, setBusy] = useState(false);
  async function press(button: HTMLButtonElement): Promise<void> {
    if (busy || disabled) return;
    setBusy(true);
    try {
      await act(button);
    } catch (error) {
      showToast(messageOf(error));
    }
    setBusy(false);
  }
  return (
    <button
      {...attributes}
      type="button"
      class={`button ${kind}`}
      aria-label={label}
      aria-disabled={busy || !!disabled}
      onClick={(event) => press(event.currentTarget)}
    >
      {children}
    </button>
  );
}
