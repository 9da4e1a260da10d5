import { type JSX, options } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Action, type ActionProps } from "./notices.tsx";

/** Longer than a double tap, and than it takes to stop a finger that is already on its way. */
const STEADY_MS = 750;
/** A button that shifts by less than this is still the one that the person aimed at. */
const SHIFT_PX = 4;

/** Every guarded button on the page, with the function that makes it wait afresh. */
const guarded = new Map<HTMLElement, () => void>();

function holdAll(): void {
  for (const hold of guarded.values()) hold();
}

function placeOf(button: HTMLElement): { top: number; left: number; covered: boolean } {
  const { top, bottom, left, right } = button.getBoundingClientRect();
  const toasts = document.querySelector(".toasts")?.getBoundingClientRect();
  const covered = !!toasts && top < toasts.bottom && bottom > toasts.top && left < toasts.right && right > toasts.left;
  return { top, left, covered };
}

// Places on the screen are compared just before and after each drawing. So the person's own scrolling is no move, while
// a page that scrolls because it has become shorter is one.
options.debounceRendering = (draw) =>
  queueMicrotask(() => {
    const places = [...guarded.keys()].map((button) => [button, placeOf(button)] as const);
    draw();
    for (const [button, before] of places) {
      const { top, left, covered } = placeOf(button);
      const moved = Math.hypot(top - before.top, left - before.left) > SHIFT_PX;
      if (moved || (before.covered && !covered)) guarded.get(button)?.();
    }
  });
document.addEventListener("visibilitychange", holdAll);
// Turning a phone moves every button with no drawing. The height alone also changes as its address bar comes and goes.
let width = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== width) holdAll();
  width = innerWidth;
});

interface GuardedProps extends ActionProps {
  /** Names all that the person must have seen before pressing, such as a question's id and its text. */
  subject: string;
}

/**
 * A button for what a stray tap must not do. A press counts only if, from a moment before it began, the button has been
 * in view in the same place for the same subject, and no guarded button was pressed. Until then the button is dimmed.
 */
export function GuardedAction({ subject, act, disabled, ...rest }: GuardedProps): JSX.Element {
  const button = useRef<HTMLButtonElement>(null);
  const [holds, setHolds] = useState(0);
  const [steadyIn, setSteadyIn] = useState("");
  const spell = `${holds} ${subject}`;
  const steady = steadyIn === spell;

  useLayoutEffect(() => {
    const element = button.current as HTMLButtonElement;
    guarded.set(element, () => setHolds((count) => count + 1));
    return () => void guarded.delete(element);
  }, []);
  useEffect(() => {
    const timer = setTimeout(setSteadyIn, STEADY_MS, spell);
    return () => {
      clearTimeout(timer);
      setSteadyIn("");
    };
  }, [spell]);

  // The steady spell in which the finger or the key went down. Null for a screen reader, which sends only a click.
  const pressedIn = useRef<string | null>(null);
  const begin = (counts: boolean): void => {
    pressedIn.current = counts ? spell : "";
  };
  async function press(element: HTMLButtonElement): Promise<void> {
    const began = pressedIn.current ?? spell;
    pressedIn.current = null;
    if (began !== spell) return;
    holdAll();
    await act(element);
  }
  return (
    <Action
      {...rest}
      act={press}
      disabled={disabled || !steady}
      attributes={{
        ref: button,
        onPointerDown: () => begin(steady),
        onKeyDown: ({ key, repeat }) => [" ", "Enter"].includes(key) && begin(steady && !repeat),
      }}
    />
  );
}
