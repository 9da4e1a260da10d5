import { messageOf } from "@agentbeacon/contract";
import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  /** The last result. It stays while the next is loading, so nothing flickers. */
  data: T | null;
  error: string | null;
  /** True until `data` has been loaded for the present inputs. */
  busy: boolean;
  reload(): void;
}

/** Loads whenever `inputs` change, and again every `refreshMs` while the page can be seen. */
export function useLoad<T>(load: (isWanted: () => boolean) => Promise<T>, inputs: unknown[], refreshMs = 0): Loaded<T> {
  const id = JSON.stringify(inputs);
  const [round, setRound] = useState(0);
  const [state, setState] = useState({ data: null as T | null, error: null as string | null, id: "" });

  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    async function run(first: boolean): Promise<void> {
      try {
        if (first || !document.hidden) {
          const data = await load(() => wanted);
          if (wanted) setState({ data, error: null, id });
        }
      } catch (error) {
        if (wanted) setState((old) => ({ data: old.id === id ? old.data : null, error: messageOf(error), id }));
      }
      if (wanted && refreshMs > 0) timer = window.setTimeout(run, refreshMs, false);
    }
    void run(true);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [id, round]);

  return { data: state.data, error: state.error, busy: state.id !== id, reload: () => setRound((old) => old + 1) };
}
