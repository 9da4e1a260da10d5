import { ALERT_TYPES, type AlertType, formatDuration, LABELS, type Span } from "@agentbeacon/contract";
import { statusText } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { clockTime } from "../time.ts";

export function timeIn(spans: Span[], type: AlertType): number {
  return spans.reduce((sum, [began, ended, other]) => sum + (other === type ? ended - began : 0), 0);
}

export function summaryOf(spans: Span[]): string {
  const present = ALERT_TYPES.filter((type) => timeIn(spans, type) > 0);
  return present.map((type) => `${LABELS[type]} ${formatDuration(timeIn(spans, type))}`).join(", ");
}

/** Spans on a time axis. The most urgent are drawn last, so that a short one is not covered. */
export function Strip({ spans, from, to }: { spans: Span[]; from: number; to: number }): JSX.Element {
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, to - from)}%`;
  return (
    <span class="strip" role="img" aria-label={summaryOf(spans) || "just begun"}>
      {[...spans]
        .sort((a, b) => ALERT_TYPES.indexOf(b[2]) - ALERT_TYPES.indexOf(a[2]))
        .map(([began, ended, type]) => (
          <i
            key={`${began} ${type}`}
            data-type={type}
            style={{ left: share(began - from), width: share(ended - began) }}
            title={`${statusText(type, null)} from ${clockTime(began)}, for ${formatDuration(ended - began)}`}
          />
        ))}
    </span>
  );
}
