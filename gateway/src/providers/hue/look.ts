import { isOutcome, type Status } from "@agentbeacon/contract";
import { z } from "zod";
import { distance, fitToGamut } from "./colour.ts";
import { gradientSchema, type Light, type Point, pointSchema } from "./resources.ts";
import type { HueSettings } from "./settings.ts";

/**
 * All of a light's state that an indication can change. A field is null if the light cannot do that, or is not doing
 * it.
 */
export const lookSchema = z.object({
  on: z.boolean(),
  brightness: z.number().nullable(),
  xy: pointSchema.nullable(),
  mirek: z.number().nullable(),
  gradient: gradientSchema.nullable(),
  effect: z.string().nullable(),
  /** The effect's own colour and speed, as a PUT takes them. Older firmware has none, nor do the first release's files. */
  effectParameters: z
    .object({
      color: z.object({ xy: pointSchema }),
      color_temperature: z.object({ mirek: z.number() }),
      speed: z.number(),
    })
    .partial()
    .optional(),
});
export type Look = z.infer<typeof lookSchema>;

/** A PUT's body, and how the light looks after it. */
export interface Command {
  body: object;
  look: Look;
}

/** A light without colour tells the statuses apart by brightness. */
const WHITE_SHARE: Record<Status, number> = {
  needs_attention: 1,
  failed: 0.7,
  completed: 0.45,
  working: 0.2,
  waiting: 0.08,
};
/** `working` and `waiting` need nobody, so they get only this share of the brightness. */
const BUSY_SHARE = 0.4;
/** The bridge rounds what it is sent. A light that hides its gamut may also move a colour a long way. */
const TOLERANCE = { brightness: 1, mirek: 2, xy: 0.01, xyWithoutGamut: 0.1 };
/** With a fade, the bridge could report a half-way state, which would pass for a change by hand. */
const AT_ONCE = { dynamics: { duration: 0 } };

const NO_EFFECT = "no_effect";

const isPlaying = (light: Light, effect = NO_EFFECT): boolean => light.on.on && effect !== NO_EFFECT;

/** Whether a sunrise or a sunset is under way. */
export const playsTimedEffect = (light: Light): boolean => isPlaying(light, light.timed_effects?.status);

function effectOf(light: Light): Pick<Look, "effect" | "effectParameters"> {
  const { effect = light.effects?.status ?? NO_EFFECT, parameters } = light.effects_v2?.status ?? {};
  if (!isPlaying(light, effect)) return { effect: null };
  if (!parameters) return { effect };
  const { color, color_temperature: white, speed } = parameters;
  // The bridge reports both a colour and a white, and says which of them is in use.
  const colour =
    white?.mirek_valid && white.mirek
      ? { color_temperature: { mirek: white.mirek } }
      : color?.xy && { color: { xy: color.xy } };
  return { effect, effectParameters: { ...colour, ...(typeof speed === "number" && { speed }) } };
}

function effectBody(light: Light, effect: string, parameters?: Look["effectParameters"]): object {
  return light.effects_v2
    ? { effects_v2: { action: { effect, ...(parameters && { parameters }) } } }
    : { effects: { effect } };
}

export function lookOf(light: Light): Look {
  const { on, dimming, color, color_temperature: white, gradient } = light;
  const range = white?.mirek_schema;
  const mirek = white?.mirek_valid ? (white.mirek ?? null) : null;
  const colours = new Set(gradient?.points.map(({ color: { xy } }) => `${xy.x} ${xy.y}`));
  return {
    on: on.on,
    brightness: dimming?.brightness ?? null,
    xy: color?.xy ?? null,
    mirek: mirek !== null && range ? Math.min(range.mirek_maximum, Math.max(range.mirek_minimum, mirek)) : mirek,
    gradient: gradient && colours.size > 1 ? gradient : null,
    ...effectOf(light),
  };
}

function sameColour(light: Light, a: Look, b: Look): boolean {
  const tolerance = light.color?.gamut ? TOLERANCE.xy : TOLERANCE.xyWithoutGamut;
  const near = (p: Point | null | undefined, q: Point | null | undefined): boolean =>
    p && q ? distance(p, q) <= tolerance : !p && !q;
  if (a.effect || b.effect) return a.effect === b.effect;
  if (a.gradient || b.gradient) {
    const [first = [], second = []] = [a.gradient?.points, b.gradient?.points];
    return first.length === second.length && first.every(({ color }, at) => near(color.xy, second[at]?.color.xy));
  }
  if (a.mirek !== null && b.mirek !== null) return Math.abs(a.mirek - b.mirek) <= TOLERANCE.mirek;
  return near(a.xy, b.xy);
}

/** Whether the switch, the brightness and the colour of `look` each come from one of `sources`. */
export function isMadeOf(light: Light, look: Look, ...sources: Look[]): boolean {
  return (
    sources.some(({ on }) => on === look.on) &&
    sources.some(({ brightness }) => Math.abs((brightness ?? 0) - (look.brightness ?? 0)) <= TOLERANCE.brightness) &&
    sources.some((source) => sameColour(light, look, source))
  );
}

export const looksLike = (light: Light, look: Look): boolean => isMadeOf(light, lookOf(light), look);

function switchOn(light: Light, { effectParameters: _, ...look }: Look, colour: object | null): Command {
  const body = {
    on: { on: true },
    ...(look.brightness !== null && { dimming: { brightness: look.brightness }, ...AT_ONCE }),
    ...colour,
    ...(lookOf(light).effect && effectBody(light, NO_EFFECT)),
  };
  return { body, look: { ...look, on: true, effect: null } };
}

export function indicationCommand(light: Light, status: Status, settings: HueSettings): Command {
  const colourShare = isOutcome(status) ? 1 : BUSY_SHARE;
  const level = Math.round(settings.brightness * (light.color ? colourShare : WHITE_SHARE[status]));
  const brightness = light.dimming ? Math.max(level, light.dimming.min_dim_level ?? 0, 1) : null;
  const xy = light.color ? fitToGamut(settings.colours[status], light.color.gamut) : null;
  const look = { ...lookOf(light), brightness, ...(xy && { xy, mirek: null, gradient: null }) };
  return switchOn(light, look, xy && { color: { xy } });
}

/** The commands that bring a look back, in order. A light that is off takes no colour, so off comes last. */
export function restoreCommands(light: Light, look: Look): Command[] {
  const { gradient, mirek, xy, effect } = look;
  const plain = mirek !== null ? { color_temperature: { mirek } } : xy && { color: { xy } };
  const commands = [switchOn(light, look, gradient ? { gradient } : plain)];
  // No `dynamics` here: some lamps forget their brightness when switched off with a duration.
  if (!look.on) commands.push({ body: { on: { on: false } }, look });
  else if (effect) commands.push({ body: effectBody(light, effect, look.effectParameters), look });
  return commands;
}
