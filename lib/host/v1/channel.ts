// How the plugin's TUI half and its server half talk in OpenCode 1, where they share no memory.
// Both send TUI commands that nobody has registered: the host passes those on as events, and stores nothing.

import type { DialogOffer } from "../dialogs.ts"

const PREFIX = "secateur "

/** The server half sends `sidebar` and `offer`, and the TUI half the rest. */
export type Signal =
  | { kind: "askSidebar"; sessionID: string }
  | { kind: "sidebar"; sessionID: string; lines: string[] }
  | { kind: "typing" }
  | ({ kind: "offer" } & DialogOffer)
  | { kind: "opened"; id: string }

type CommandEvent = { type: "tui.command.execute"; properties: { command: string } }

/** The argument for a client's `tui.publish`. */
export const publishing = (signal: Signal): { body: CommandEvent } => ({
  body: { type: "tui.command.execute", properties: { command: PREFIX + JSON.stringify(signal) } },
})

export function signalIn(event: { type: string }): Signal | undefined {
  if (event.type !== "tui.command.execute") return undefined
  const { command } = (event as CommandEvent).properties
  return command.startsWith(PREFIX) ? JSON.parse(command.slice(PREFIX.length)) : undefined
}
