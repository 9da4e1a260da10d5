import { useLayoutEffect, useState } from "preact/hooks";

export interface SharedState<T> {
  get(): T;
  set(value: T): void;
  /** A hook: the component that calls it is drawn again at each change. */
  use(): T;
}

/** State that outlives the components that show it, as when a row moves to another group or leaves the board. */
export function sharedState<T>(initial: T): SharedState<T> {
  let current = initial;
  const listeners = new Set<(value: T) => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener(value);
    },
    use: function useSharedState() {
      const [, redraw] = useState(current);
      useLayoutEffect(() => {
        listeners.add(redraw);
        return () => void listeners.delete(redraw);
      }, []);
      return current;
    },
  };
}
