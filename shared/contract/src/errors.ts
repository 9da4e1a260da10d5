/** Every error code of the HTTP interface, with its status. */
export const ERROR_STATUS = {
  invalid_input: 400,
  invalid_json: 400,
  invalid_deadline: 400,
  too_many_waits: 400,
  unauthorized: 401,
  forbidden: 403,
  host_not_allowed: 403,
  origin_not_allowed: 403,
  not_found: 404,
  unknown_session: 404,
  unknown_handle: 404,
  method_not_allowed: 405,
  conflict: 409,
  handle_spent: 409,
  board_full: 409,
  body_too_large: 413,
  too_many_attempts: 429,
  internal: 500,
  unreachable: 502,
  machine_offline: 503,
  storage_failed: 503,
  disk_full: 507,
} as const;
export type ErrorCode = keyof typeof ERROR_STATUS;

/** A fault that the person can mend. Its message says how, and is shown without a stack trace. */
export class UserError extends Error {
  readonly code: ErrorCode;

  constructor(message: string, code: ErrorCode = "invalid_input", options?: ErrorOptions) {
    super(message, options);
    this.name = "UserError";
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
