import { z } from "zod";

export const pointSchema = z.object({ x: z.number(), y: z.number() });
export type Point = z.infer<typeof pointSchema>;

export const gradientSchema = z.object({
  points: z.array(z.object({ color: z.object({ xy: pointSchema }) })),
  mode: z.string().optional(),
});

const reference = z.object({ rid: z.string(), rtype: z.string() });
const metadata = z.object({ name: z.string() });
const gamutSchema = z.object({ red: pointSchema, green: pointSchema, blue: pointSchema });
export type Gamut = z.infer<typeof gamutSchema>;

const effectParameters = z.object({
  color: z.object({ xy: pointSchema.nullish() }).nullish(),
  color_temperature: z.object({ mirek: z.number().nullish(), mirek_valid: z.boolean().optional() }).nullish(),
  speed: z.number().nullish(),
});

/** The parts of a CLIP v2 light that matter here. A light lacks the features that it cannot do. */
export const lightSchema = z.object({
  id: z.string(),
  owner: reference,
  metadata,
  on: z.object({ on: z.boolean() }),
  mode: z.string().optional(),
  dimming: z.object({ brightness: z.number(), min_dim_level: z.number().optional() }).optional(),
  color: z.object({ xy: pointSchema, gamut: gamutSchema.optional() }).optional(),
  color_temperature: z
    .object({
      mirek: z.number().nullish(),
      mirek_valid: z.boolean().optional(),
      mirek_schema: z.object({ mirek_minimum: z.number(), mirek_maximum: z.number() }).optional(),
    })
    .optional(),
  alert: z.object({ action_values: z.array(z.string()).optional() }).optional(),
  /** Deprecated, but all that older firmware has. It does not give an effect's colour or speed. */
  effects: z.object({ status: z.string().optional() }).optional(),
  effects_v2: z
    .object({ status: z.object({ effect: z.string().optional(), parameters: effectParameters.nullish() }).optional() })
    .optional(),
  /** A sunrise or a sunset. */
  timed_effects: z.object({ status: z.string().optional() }).optional(),
  gradient: gradientSchema.optional(),
});
export type Light = z.infer<typeof lightSchema>;

/** A room's children are devices, and a zone's are lights. */
export const groupSchema = z.object({ id: z.string(), metadata, children: z.array(reference) });

export const eventsSchema = z.array(
  z.object({ type: z.string(), data: z.array(z.object({ id: z.string(), type: z.string() })) }),
);

export const answerSchema = z.object({
  errors: z.array(z.object({ description: z.string() })).default([]),
  data: z.array(z.unknown()).default([]),
});
