import { z } from "zod";
import type { ErrorCode } from "../errors.ts";
import type { Right } from "../rights.ts";
import { optional } from "./fields.ts";
import type { GatewayMessage, Session, Summary, Wait } from "./session.ts";

export interface ApiError {
  code: ErrorCode;
  message: string;
}

/** `POST /events`, and the MCP tool. */
export interface ReportAnswer {
  session: Session;
  wait?: Wait & { handle: string };
  /** Why the session is not as reported, and what to do about it. */
  note?: string;
}

/** `POST /api/v1/observations`. */
export interface BatchAnswer {
  /** The highest `seq` of this spool that the gateway has. */
  through: number;
  /** The batch's `after` was not `through`, so none of its observations was applied. */
  outOfStep?: true;
  /** One for each declaration, for each end of a run, and for each observation that was refused. */
  results: ({ seq: number } & ({ answer: ReportAnswer } | { error: ApiError }))[];
}

/** `POST /api/v1/waits/:handle/resolve`. The caller has no token, so it learns little of the session. */
export interface ResolveAnswer {
  wait: { id: string; outcome: "completed" | "failed"; late: boolean };
  session: Pick<Session, "key" | "status" | "reason">;
}

export type TokenKind = "machine" | "viewer";

/** `GET /api/v1/whoami`. */
export interface WhoAmI {
  name: string;
  kind: TokenKind;
  history: boolean;
  /** Absent from the first release's answer. */
  rights?: Right[];
  version: string;
  /** The gateway's wall clock. */
  time: string;
  mqtt: { port: number; tls: boolean };
}

/** Also an MQTT user name and a part of every key, so it is kept plain. */
export const tokenNameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$/, "takes up to 63 letters, digits, dots, dashes and underscores");

/** `POST /api/v1/tokens`: a machine mints a viewer. Minting a name again replaces that machine's viewer. */
export const mintRequestSchema = z.object({ name: tokenNameSchema, history: optional(z.boolean()) });
export interface MintAnswer {
  name: string;
  token: string;
}

export interface ProviderHealth {
  name: string;
  state: "ok" | "failing" | "off";
  /** What is the case, in a sentence. Never a secret. */
  detail: string;
  remedy?: string;
}

/** `GET /api/v1/health`. */
export interface Health {
  version: string;
  startedAt: string;
  /** `revoked` is present for a machine that has reported, but has no token now. */
  machines: { name: string; heardAt: string; silent: boolean; revoked?: true }[];
  /** The clients of the embedded broker: displays and other subscribers. */
  subscribers: { name: string; clientId: string; since: string }[];
  providers: ProviderHealth[];
  pendingAlerts: number;
}

/** `POST /api/v1/test-alert`. */
export interface TestAlertAnswer {
  delivered: boolean;
  detail: string;
}

/** `GET /api/v1/stream`: server-sent events, by name. `board` comes first, and replaces all that was known. */
export interface StreamEvents {
  board: { sessions: Session[] };
  session: Session;
  left: { key: string };
  summary: Summary;
  gateway: GatewayMessage;
}
