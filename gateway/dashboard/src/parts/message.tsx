import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** An agent's text. Unless it must be `whole`, a long one shows its first lines and a button for the rest. */
export function Message({ text, whole }: { text: string; whole: boolean }): JSX.Element {
  const paragraph = useRef<HTMLParagraphElement>(null);
  const [open, setOpen] = useState(false);
  const [cut, setCut] = useState(false);
  const folded = !whole && !open;
  useLayoutEffect(() => {
    const element = paragraph.current as HTMLElement;
    const measure = (): void => setCut(element.scrollHeight > element.clientHeight + 1);
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [text, folded]);
  return (
    <div class="said">
      <p class={folded ? "message folded" : "message"} dir="auto" ref={paragraph}>
        {text}
      </p>
      {!whole && (cut || open) && (
        <button type="button" class="as-link" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Show less" : "Show all"}
        </button>
      )}
    </div>
  );
}
