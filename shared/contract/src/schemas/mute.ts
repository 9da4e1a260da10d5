import { z } from "zod";
import { label, name, optional } from "./fields.ts";

const target = { key: optional(name), project: optional(label), all: optional(z.boolean()) };

type Target = z.output<z.ZodObject<typeof target>>;
const namesOne = ({ key, project, all }: Target): boolean => [key, project, all].filter(Boolean).length === 1;
const NAME_ONE = { error: 'must have one of "key", "project" and "all"' };

/** `POST /api/v1/mute`. Muting the same thing again replaces its end. */
export const muteRequestSchema = z
  .object({ ...target, for: optional(name).describe("A duration such as 30m. The default is an hour.") })
  .refine(namesOne, NAME_ONE);
export type MuteRequest = z.output<typeof muteRequestSchema>;

/** `POST /api/v1/unmute`. `all` ends every mute. */
export const unmuteRequestSchema = z.object(target).refine(namesOne, NAME_ONE);
export type UnmuteRequest = z.output<typeof unmuteRequestSchema>;

/** The answer of both, and of `GET /api/v1/mutes`: the mutes in force. One with neither key nor project mutes all. */
export interface MutesAnswer {
  mutes: { key: string | null; project: string | null; until: string }[];
}
