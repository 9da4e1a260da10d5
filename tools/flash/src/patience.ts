/** How long each step may take, in milliseconds. Any one failure is reported within 20 s, unless a person has been asked to act. */
export const PATIENCE = {
  /** For a first answer: opening the port restarts some boards. */
  boot: 8000,
  /** For asking a board which model it is before flashing. Short, because a new board never answers. */
  glance: 1500,
  answer: 4000,
  /** Before a command is sent again. */
  resend: 700,
  scan: 12_000,
  /** For joining a network. The display itself gives up after 15 s. */
  wifi: 17_000,
  broker: 10_000,
  /** Between two looks at the board's status. */
  poll: 150,
  /** For a port to come back: a reset can take a chip's own USB off the bus. */
  replug: 5000,
  /** For a person to press the board's buttons. */
  buttons: 120_000,
  /** The same without a terminal, where there may be nobody to press them. */
  buttonsInScript: 10_000,
  /** Between two words to a display that is fed over USB and has no news. */
  keepalive: 2000,
  /** Before `display` tries the port or the gateway again. */
  retry: 2000,
  /** Not a time but a count: tries at resetting a chip into its loader, of about a second each. */
  resets: 7,
};

export type Patience = typeof PATIENCE;
