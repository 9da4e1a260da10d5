import { oneLine, UserError } from "@agentbeacon/contract";
import type { Bridge } from "./bridge.ts";
import type { Choice } from "./files.ts";
import { groupSchema, type Light, lightSchema } from "./resources.ts";
import { sameName } from "./signal.ts";

/** Something that can be chosen: a light, or a room or a zone with its lights. */
export interface Entry extends Pick<Choice, "id" | "kind" | "name"> {
  lights: Light[];
}

export async function readCatalogue(bridge: Bridge): Promise<Entry[]> {
  const lights = await bridge.list("light", lightSchema);
  const entries = lights.map(
    (light): Entry => ({ id: light.id, kind: "light", name: oneLine(light.metadata.name), lights: [light] }),
  );
  for (const kind of ["room", "zone"] as const) {
    for (const { id, metadata, children } of await bridge.list(kind, groupSchema)) {
      const members = lights.filter((light) => children.some(({ rid }) => rid === light.id || rid === light.owner.rid));
      entries.push({ id, kind, name: oneLine(metadata.name), lights: members });
    }
  }
  return entries;
}

/** By name, by `kind:name` or by id. */
export function findEntry(catalogue: Entry[], typed: string): Entry {
  const found = catalogue.filter(({ id, kind, name }) =>
    [id, name, `${kind}:${name}`].some((form) => sameName(form, typed)),
  );
  const [entry] = found;
  if (!entry)
    throw new UserError(
      `the bridge has no light, room or zone named "${typed}". Put a name with spaces in quotes. ` +
        `It has: ${catalogue.map(({ name }) => `"${name}"`).join(", ") || "none"}.`,
    );
  if (found.length > 1) {
    const kindsDiffer = new Set(found.map(({ kind }) => kind)).size === found.length;
    const forms = found.map(({ id, kind, name }) => (kindsDiffer ? `"${kind}:${name}"` : `${id} (${kind})`));
    throw new UserError(`"${typed}" could be ${forms.join(" or ")}. Give one of those.`);
  }
  if (entry.lights.length === 0) throw new UserError(`the ${entry.kind} "${entry.name}" has no lights.`);
  return entry;
}

/** The choice that governs each light. One chosen by its own name outranks its room, and a later one an earlier. */
export function assignLights(catalogue: Entry[], choices: Choice[]): { lights: Map<string, Choice>; lost: Choice[] } {
  const lights = new Map<string, Choice>();
  const lost: Choice[] = [];
  for (const choice of choices.toSorted((a, b) => Number(a.kind === "light") - Number(b.kind === "light"))) {
    const members = catalogue.find(({ id }) => id === choice.id)?.lights ?? [];
    if (members.length === 0) lost.push(choice);
    for (const { id } of members) lights.set(id, choice);
  }
  return { lights, lost };
}
