import type { Right } from "@agentbeacon/contract";
import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** Who this browser is logged in as, and whether it hears from the gateway. */
export const Viewer = createContext({ name: "", rights: [] as Right[], cutOff: false });

export const useRight = (right: Right): boolean => useContext(Viewer).rights.includes(right);
