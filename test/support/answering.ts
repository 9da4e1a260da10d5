import { expect } from "vitest";
import { cli } from "./cli.ts";

/** A token that may answer, made as the gateway's owner makes one, and the calls that it can make. */
export async function answerer(gateway, name = "phone") {
  const made = await cli(["token", "add", name, "--viewer", "--answer", "--json"], { env: gateway.env });
  const { token } = JSON.parse(made.stdout);
  const read = async (id) => (await gateway.call(`/api/v1/asks/${id}`, { token })).body.ask;
  return {
    token,
    read,
    answer: (id, body) => gateway.call(`/api/v1/asks/${id}/answer`, { token, body }),
    /** Waits until a session on the board has an ask of this kind, and reads it. */
    async next(kind = "permission") {
      let id = "";
      const find = async () => {
        id = (await gateway.sessions()).find(({ ask }) => ask?.kind === kind)?.ask.id;
        return id && read(id);
      };
      await expect.poll(find).toMatchObject({ state: "open" });
      return read(id);
    },
    /** Waits until the ask is in this state. */
    becomes: (id, state) => expect.poll(() => read(id)).toMatchObject({ state }),
  };
}
