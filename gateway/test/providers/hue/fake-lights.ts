import { z } from "zod";

const point = z.strictObject({ x: z.number().min(0).max(1), y: z.number().min(0).max(1) });
type Point = z.infer<typeof point>;
const gradient = z.strictObject({
  points: z.array(z.strictObject({ color: z.strictObject({ xy: point }) })).min(2),
  mode: z.string().optional(),
});

const effect = z.enum(["no_effect", "candle", "fire"]);
const effectParameters = z
  .strictObject({
    color: z.strictObject({ xy: point }),
    color_temperature: z.strictObject({ mirek: z.int().min(153).max(500) }),
    speed: z.number().min(0).max(1),
  })
  .partial();

/** A light's PUT, after the published API. */
export const putSchema = z
  .strictObject({
    on: z.strictObject({ on: z.boolean() }),
    dimming: z.strictObject({ brightness: z.number().min(0).max(100) }),
    color: z.strictObject({ xy: point }),
    color_temperature: z.strictObject({ mirek: z.int().min(153).max(500) }),
    dynamics: z.strictObject({ duration: z.int().min(0) }),
    alert: z.strictObject({ action: z.literal("breathe") }),
    effects: z.strictObject({ effect }),
    effects_v2: z.strictObject({ action: z.strictObject({ effect, parameters: effectParameters.optional() }) }),
    timed_effects: z.strictObject({ effect: z.enum(["no_effect", "sunrise", "sunset"]) }),
    gradient,
  })
  .partial();
export type Put = z.infer<typeof putSchema>;

export const GAMUTS = {
  B: { red: { x: 0.675, y: 0.322 }, green: { x: 0.409, y: 0.518 }, blue: { x: 0.167, y: 0.04 } },
  C: { red: { x: 0.6915, y: 0.3083 }, green: { x: 0.17, y: 0.7 }, blue: { x: 0.1532, y: 0.0475 } },
};
const WARM_WHITE = { x: 0.4573, y: 0.41 };

export interface FakeLight {
  id: string;
  type: "light";
  owner: { rid: string; rtype: "device" };
  metadata: { name: string };
  mode: "normal" | "streaming";
  on: { on: boolean };
  dimming?: { brightness: number; min_dim_level: number };
  color?: { xy: Point; gamut: typeof GAMUTS.C };
  color_temperature?: { mirek: number | null; mirek_valid: boolean; mirek_schema: object };
  alert?: { action_values: string[] };
  dynamics?: object;
  effects?: { status: string };
  effects_v2?: { status: { effect: string; parameters?: object } };
  timed_effects?: { status: string };
  gradient?: { points: { color: { xy: Point } }[]; mode?: string };
}

export type Model = "colour" | "old colour" | "new colour" | "strip" | "ambiance" | "white" | "plug";

/** Off, and remembering warm white at full brightness. */
export function makeLight(id: string, name: string, model: Model): FakeLight {
  const hasColour = model.endsWith("colour") || model === "strip";
  return {
    id,
    type: "light",
    owner: { rid: `device-${id}`, rtype: "device" },
    metadata: { name },
    mode: "normal",
    on: { on: false },
    ...(model !== "plug" && {
      dimming: { brightness: 100, min_dim_level: 0.2 },
      dynamics: { status: "none" },
      alert: { action_values: ["breathe"] },
    }),
    ...(hasColour && { color: { xy: WARM_WHITE, gamut: GAMUTS[model === "old colour" ? "B" : "C"] } }),
    ...((hasColour || model === "ambiance") && {
      color_temperature: { mirek: 366, mirek_valid: true, mirek_schema: { mirek_minimum: 153, mirek_maximum: 454 } },
    }),
    ...(model === "new colour" && {
      effects: { status: "no_effect" },
      effects_v2: { status: { effect: "no_effect" } },
      timed_effects: { status: "no_effect" },
    }),
    ...(model === "strip" && {
      effects: { status: "no_effect" },
      gradient: { points: [], mode: "interpolated_palette" },
    }),
  };
}

/** The bridge reports all of an effect's parameters, with defaults for those that it was not sent. */
function playEffect(light: FakeLight, { effect, parameters: given }: NonNullable<Put["effects_v2"]>["action"]): void {
  if (light.effects) light.effects = { status: effect };
  const parameters = {
    color: given?.color ?? { xy: WARM_WHITE },
    color_temperature: { mirek: given?.color_temperature?.mirek ?? 153, mirek_valid: !!given?.color_temperature },
    speed: given?.speed ?? 0.5,
  };
  if (light.effects_v2) light.effects_v2 = { status: { effect, ...(effect !== "no_effect" && { parameters }) } };
}

/** Returns the errors that the bridge puts inside its success. */
export function applyPut(light: FakeLight, put: Put): string[] {
  if (put.on) light.on = put.on;
  const attributes = Object.keys(put).filter((name) => name !== "on" && name !== "dynamics");
  if (!light.on.on)
    return attributes.map((name) => `device (light) is "soft off", command (.${name}) may not have effect`);

  const { dimming, color, color_temperature: white } = light;
  // A lamp has 254 levels, so what it reports is not quite what it was sent.
  if (put.dimming && dimming)
    dimming.brightness = Math.round(Math.max(1, Math.round(put.dimming.brightness * 2.54)) / 0.0254) / 100;
  if (light.gradient && (put.color || put.color_temperature || put.gradient))
    light.gradient = { ...light.gradient, points: [], ...put.gradient };
  const xy = put.color?.xy ?? put.gradient?.points[0]?.color.xy;
  if (color && (xy || put.color_temperature)) color.xy = xy ?? WARM_WHITE;
  if (white && (xy || put.color_temperature))
    Object.assign(white, { mirek: put.color_temperature?.mirek ?? null, mirek_valid: !xy });
  const action = put.effects_v2?.action ?? put.effects;
  if (action) playEffect(light, action);
  if (put.timed_effects) light.timed_effects = { status: put.timed_effects.effect };
  return [];
}
