/** An event that an adapter reads, for its installer to register. */
export interface HookEvent {
  name: string;
  /** The first version of the agent that knows it. Older ones must not be given it. */
  since?: string;
}

export function named(...names: string[]): HookEvent[] {
  return names.map((name) => ({ name }));
}
