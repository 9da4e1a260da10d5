import { z } from "zod";
import type { Right } from "../rights.ts";
import { tokenNameSchema } from "./api.ts";
import { optional } from "./fields.ts";

/** `POST /api/v1/login-links`: a machine asks for a code that logs one browser in. History is granted unless it is false. */
export const loginLinkRequestSchema = z.object({ name: optional(tokenNameSchema), history: optional(z.boolean()) });

/** The link is an address of the gateway, then `/#/login/` and the code. */
export interface LoginLinkAnswer {
  code: string;
  expiresAt: string;
  /** Where other devices most likely reach the gateway. */
  address: string;
  /** The address is `PUBLIC_URL`, and no guess. */
  configured: boolean;
}

/** `POST /api/v1/login` spends the code and sets the cookie. */
export const loginRequestSchema = z.object({ code: z.string() });

/** `GET /api/v1/login`: what the page needs to know first. `viewer` is null when the browser is not logged in. */
export interface LoginState {
  viewer: { name: string; history: boolean; rights: Right[] } | null;
  notice: string | null;
}
