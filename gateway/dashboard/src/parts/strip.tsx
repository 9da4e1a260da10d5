import { ALERT_TYPES, type AlertType, formatDuration, LABELS, type Span } from "@agentbeacon/contract";
import { statusText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { isResult, timeIn } from "../spans.ts";
import { clockTime } from "../time.ts";
import { Icon } from "./icon.tsx";

export function summaryOf(spans: Span[]): string {
  const present = ALERT_TYPES.filter((type) => timeIn(spans, type) > 0);
  return present.map((type) => `${LABELS[type]} ${formatDuration(timeIn(spans, type))}`).join(", ");
}

/** Each status has a shape of its own, so that colour is never the only sign. */
function Bar({
  type,
  ...attributes
}: {
  type: AlertType;
  style?: Record<string, string>;
  title?: string;
}): JSX.Element {
  return (
    <i data-type={type} {...attributes}>
      {isResult(type) && <Icon name={type} />}
    </i>
  );
}

/** Says what each shape means, and with `spans` how much time they spent in it. */
export function Legend({ spans }: { spans?: Span[] }): JSX.Element {
  return (
    <ul class="tally legend">
      {ALERT_TYPES.filter((type) => !spans || timeIn(spans, type) > 0).map((type) => (
        <li key={type}>
          <span class="strip">
            <Bar type={type} />
          </span>
          {LABELS[type]}
          {spans && ` ${formatDuration(timeIn(spans, type))}`}
        </li>
      ))}
    </ul>
  );
}

/** Spans on a time axis. The most urgent are drawn last, so that a short one is not covered. */
export function Strip({ spans, from, to }: { spans: Span[]; from: number; to: number }): JSX.Element {
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, to - from)}%`;
  return (
    <span class="strip" role="img" aria-label={summaryOf(spans) || "just begun"}>
      {[...spans]
        .sort((a, b) => ALERT_TYPES.indexOf(b[2]) - ALERT_TYPES.indexOf(a[2]))
        .map(([began, ended, type, episode]) => (
          <Bar
            key={episode}
            type={type}
            style={{ left: share(began - from), width: share(ended - began) }}
            title={`${statusText(type, null)} from ${clockTime(began)}, for ${formatDuration(ended - began)}`}
          />
        ))}
    </span>
  );
}
