import { oneLine, UserError } from "@agentbeacon/contract";
import type { Bridge } from "./bridge.ts";
import type { Choice } from "./files.ts";
import { sameName } from "./indication.ts";
import { groupSchema, type Light, lightSchema } from "./resources.ts";

/** Something that can be chosen: a light, or a room or a zone with its lights. */
export interface Choosable extends Pick<Choice, "id" | "kind" | "name"> {
  lights: Light[];
}

export async function readCatalogue(bridge: Bridge): Promise<Choosable[]> {
  const lights = await bridge.list("light", lightSchema);
  const catalogue = lights.map(
    (light): Choosable => ({ id: light.id, kind: "light", name: oneLine(light.metadata.name), lights: [light] }),
  );
  for (const kind of ["room", "zone"] as const) {
    for (const { id, metadata, children } of await bridge.list(kind, groupSchema)) {
      const members = lights.filter((light) => children.some(({ rid }) => rid === light.id || rid === light.owner.rid));
      catalogue.push({ id, kind, name: oneLine(metadata.name), lights: members });
    }
  }
  return catalogue;
}

/** By name, by `kind:name` or by id. */
export function findChoosable(catalogue: Choosable[], typed: string): Choosable {
  const found = catalogue.filter(({ id, kind, name }) =>
    [id, name, `${kind}:${name}`].some((form) => sameName(form, typed)),
  );
  const [choosable] = found;
  if (!choosable)
    throw new UserError(
      `the bridge has no light, room or zone named "${typed}". Put a name with spaces in quotes. ` +
        `It has: ${catalogue.map(({ name }) => `"${name}"`).join(", ") || "none"}.`,
    );
  if (found.length > 1) {
    const kindsDiffer = new Set(found.map(({ kind }) => kind)).size === found.length;
    const forms = found.map(({ id, kind, name }) => (kindsDiffer ? `"${kind}:${name}"` : `${id} (${kind})`));
    throw new UserError(`"${typed}" could be ${forms.join(" or ")}. Give one of those.`);
  }
  if (choosable.lights.length === 0) throw new UserError(`the ${choosable.kind} "${choosable.name}" has no lights.`);
  return choosable;
}

/** The choice that governs each light. One chosen by its own name outranks its room, and a later one an earlier. */
export function assignLights(
  catalogue: Choosable[],
  choices: Choice[],
): { lights: Map<string, Choice>; lost: Choice[] } {
  const lights = new Map<string, Choice>();
  const lost: Choice[] = [];
  for (const choice of choices.toSorted((a, b) => Number(a.kind === "light") - Number(b.kind === "light"))) {
    const members = catalogue.find(({ id }) => id === choice.id)?.lights ?? [];
    if (members.length === 0) lost.push(choice);
    for (const { id } of members) lights.set(id, choice);
  }
  return { lights, lost };
}
