import type { Instant } from "#rules";
import type { SetBack } from "../clock.ts";
import type { Database } from "./database.ts";

/** How far the gateway has read one spool. */
export interface SpoolPosition {
  id: string;
  through: number;
  /** Its last batch was marked `final`. */
  finished?: boolean;
}

/** Stored as JSON: a change here needs a migration. */
export interface Machine {
  name: string;
  heardAt: Instant;
  /** Its courier's last heartbeat, or null when none is expected. */
  beatAt: Instant | null;
  silent: boolean;
  /** The last sign of the person there. */
  personAt?: Instant;
  spools: SpoolPosition[];
  /**
   * The steps back of the gateway's clock by which this machine's times and its sessions' were shifted. Kept for as
   * long as they may be undone.
   */
  setBacks?: SetBack[];
}

export function loadMachines(database: Database): Machine[] {
  return database.all<{ facts: string }>("SELECT facts FROM machines").map(({ facts }) => JSON.parse(facts));
}

export function saveMachine(database: Database, machine: Machine): void {
  database.run(
    "INSERT INTO machines VALUES (?, ?) ON CONFLICT DO UPDATE SET facts = excluded.facts",
    machine.name,
    JSON.stringify(machine),
  );
}
