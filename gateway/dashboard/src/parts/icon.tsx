import type { AlertType } from "@agentbeacon/contract";
import type { JSX } from "preact";

/** Strokes on a grid of 24. Each status has a shape of its own, so that colour is never the only sign. */
const PATHS = {
  needs_attention: "M12 5.5v8.5M12 18.4v.1",
  failed: "M7 7l10 10M17 7L7 17",
  completed: "M5.5 12.5l4.5 4.5 8.5-9.5",
  working: "M3.5 12h4l2.5-6 4 12 2.5-6h4",
  waiting: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16M12 8v4l2.5 2",
  stale: "M6 12h.1M12 12h.1M18 12h.1",
  board: "M4 5h16v5H4zM4 14h16v5H4z",
  history: "M4 6h9M9 12h11M6 18h8",
  health: "M12 20s-8-4.5-8-10.5A4.5 4.5 0 0 1 12 7a4.5 4.5 0 0 1 8 2.5C20 15.5 12 20 12 20",
  glance: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  cutOff: "M3.5 20.5l17-17",
  before: "M14.5 6l-6 6 6 6",
  after: "M9.5 6l6 6-6 6",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Mark({ type }: { type: AlertType }): JSX.Element {
  return (
    <span class="mark" data-type={type}>
      <Icon name={type} />
    </span>
  );
}
