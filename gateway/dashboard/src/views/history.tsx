import type { JSX } from "preact";
import { linkTo, type Route } from "../route.ts";
import { Events } from "./events.tsx";
import { Lanes } from "./lanes.tsx";
import { Waiting } from "./waiting.tsx";

const PARTS = [
  ["day", "Day", Lanes],
  ["waiting", "Waiting for you", Waiting],
  ["events", "Events", Events],
] as const;

export function History({ route }: { route: Route }): JSX.Element {
  const [current, , Part] = PARTS.find(([part]) => part === route.part) ?? PARTS[0];
  return (
    <>
      <div class="heading">
        <h1>History</h1>
        <nav class="segments" aria-label="History">
          {PARTS.map(([part, title]) => (
            <a key={part} href={linkTo(`history/${part}`)} aria-current={part === current ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
      </div>
      <Part query={route.query} />
    </>
  );
}
