import { z } from "zod";
import { furthest, type Indication, isPast, markSchema, NO_MARK } from "./indication.ts";
import {
  type Command,
  indicationCommand,
  isMadeOf,
  lookOf,
  lookSchema,
  playsTimedEffect,
  restoreCommands,
} from "./look.ts";
import type { Light } from "./resources.ts";
import type { HueSettings } from "./settings.ts";

/** What is remembered of one light, also across a crash. */
export const lampSchema = z.object({
  /** Set from when an indication changes the light until the person's look has been restored. */
  hold: z
    .object({
      /** The person's look, to go back to. */
      before: lookSchema,
      /** What it was last told to show. */
      shown: lookSchema,
      /** What it showed before that command. Null once the bridge has reported the new look. */
      prior: lookSchema.nullable(),
    })
    .nullable(),
  /** The person changed the light by hand, and no episode has alerted since. It is left alone until one does. */
  theirs: z.boolean(),
  /** The newest alerting episode that this light has been given. */
  alerted: markSchema,
  /** The newest request to the person that this light has pulsed for. */
  asked: markSchema,
});
export type Lamp = z.infer<typeof lampSchema>;
export const UNTOUCHED: Lamp = { hold: null, theirs: false, alerted: NO_MARK, asked: NO_MARK };

/**
 * What came of the last command. `fresh`: accepted so lately that the bridge may still report the old look.
 * `unknown`: no answer, a warning that the light has not disproved, or a crash since.
 */
export type CommandOutcome = "fresh" | "accepted" | "unknown";

export interface Step {
  /** To be stored before anything is sent. */
  lamp: Lamp;
  send?: Command & { lampAfter: Lamp };
  /** The light may still be carrying out the last command. Ask again when that is no longer fresh. */
  unsettled?: true;
}

/**
 * Works out whether the light's present look comes from our commands or from a change by hand, and updates the lamp's
 * record. Null when it is too early to say.
 */
function recognise(lamp: Lamp, light: Light, outcome: CommandOutcome): Lamp | null {
  if (!lamp.hold) return lamp;
  const { before, shown, prior } = lamp.hold;
  const now = lookOf(light);
  if (isMadeOf(light, now, shown)) return { ...lamp, hold: { before, shown, prior: null } };
  if (prior && isMadeOf(light, now, prior, shown)) {
    if (outcome === "fresh") return null;
    const stillOurs = isMadeOf(light, now, prior) && !isMadeOf(light, now, before);
    if (outcome !== "accepted" || stillOurs) return lamp;
  }
  // The person changed it. If they only switched it on or off, it still has our colour, so theirs must still be
  // restored later.
  const onlySwitched = isMadeOf(light, { ...now, on: shown.on }, shown);
  const hold = onlySwitched ? { before: { ...before, on: now.on }, shown: now, prior: null } : null;
  return { ...lamp, theirs: true, hold };
}

function show(lamp: Lamp, light: Light, indication: Indication, settings: HueSettings): Step {
  const now = lookOf(light);
  const { body, look } = indicationCommand(light, indication.status, settings);
  if (!lamp.hold || !isMadeOf(light, now, look)) {
    const held = { ...lamp, hold: { before: lamp.hold?.before ?? now, shown: look, prior: now } };
    return { lamp: held, send: { body, look, lampAfter: held } };
  }
  if (indication.status !== "needs_attention" || !isPast(indication.asked, lamp.asked)) return { lamp };
  const lampAfter = { ...lamp, asked: furthest(lamp.asked, indication.asked) };
  if (!light.alert?.action_values?.includes("breathe")) return { lamp: lampAfter };
  return { lamp, send: { body: { alert: { action: "breathe" } }, look: now, lampAfter } };
}

function release(lamp: Lamp, light: Light): Step {
  const now = lookOf(light);
  // Restoring the colour would flash a light that the person has switched off, so that waits until they switch it on.
  if (!lamp.hold || (lamp.theirs && !now.on)) return { lamp };
  const { before } = lamp.hold;
  const commands = restoreCommands(light, before);
  const reached = commands.findLastIndex(({ look }) => isMadeOf(light, now, look));
  const next = commands[reached + 1];
  const released = { ...lamp, hold: null };
  if (!next) return { lamp: released };
  const held = { ...lamp, hold: { before, shown: next.look, prior: now } };
  return { lamp: held, send: { ...next, lampAfter: next === commands.at(-1) ? released : held } };
}

/** The next thing to do for one light, just read from the bridge. */
export function nextStep(
  known: Lamp,
  light: Light,
  outcome: CommandOutcome,
  indication: Indication | null,
  settings: HueSettings,
): Step {
  // A light that follows a film or a game takes no commands.
  if (light.mode === "streaming") return { lamp: known };
  // A sunrise cannot be resumed, since the bridge does not say how far it has come, and it may be someone's alarm. One
  // that begins over an indication counts as a change by hand.
  if (playsTimedEffect(light)) return { lamp: known.hold ? { ...known, theirs: true, hold: null } : known };
  let lamp = recognise(known, light, outcome);
  if (!lamp) return { lamp: known, unsettled: true };
  if (indication && isPast(indication.alerted, lamp.alerted))
    lamp = { ...lamp, theirs: false, alerted: furthest(lamp.alerted, indication.alerted) };
  return indication && !lamp.theirs ? show(lamp, light, indication, settings) : release(lamp, light);
}
