import { COLOURS, RANK_SETTLED } from "@agentbeacon/contract";
import { useEffect } from "preact/hooks";
import type { Live } from "./live.ts";
import { asksToBeSeen, titleOf } from "./wording.ts";

const NAME = "AgentBeacon";

/** A PNG, which every browser takes for an icon. */
function drawIcon(colour: string, text: string): string {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.fillStyle = colour;
  pen.arc(32, 32, text ? 32 : 22, 0, 2 * Math.PI);
  pen.fill();
  pen.fillStyle = "#101114";
  pen.font = `bold ${text.length > 1 ? 38 : 48}px sans-serif`;
  pen.textAlign = "center";
  pen.fillText(text, 32, text.length > 1 ? 46 : 49);
  return canvas.toDataURL();
}

function setTab(title: string, icon: string): void {
  document.title = title;
  document.querySelector("link[rel=icon]")?.setAttribute("href", icon);
}

/**
 * Keeps the number of sessions that ask to be seen in the tab's title and icon, with the most urgent one's name and
 * colour.
 */
export function useTab({ sessions, cutOffAt }: Live): void {
  const asking = sessions?.filter(asksToBeSeen) ?? [];
  const count = asking.length;
  const first = asking[0] ?? sessions?.find(({ rank }) => rank < RANK_SETTLED);
  const colour = first && COLOURS[first.stale ? "stale" : first.status];
  const title = [first && titleOf(first), first?.branch, NAME].filter(Boolean).join(" · ");
  const cutOff = cutOffAt !== null;
  useEffect(() => {
    if (cutOff) setTab(`Cut off · ${NAME}`, drawIcon(COLOURS.stale, "?"));
    else if (colour && count > 0) setTab(`(${count}) ${title}`, drawIcon(colour, count > 9 ? "9+" : String(count)));
    else if (colour) setTab(NAME, drawIcon(colour, ""));
    return () => setTab(NAME, "icon.svg");
  }, [count, colour, title, cutOff]);
}
