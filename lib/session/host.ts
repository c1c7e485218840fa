// What the core asks of OpenCode. Each host version has one adapter that provides it.

import type { HostTraits } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import type { InheritedCuts } from "../pruning/input.ts"
import type { DescribeCall, Message } from "../transcript/message.ts"

export type SessionInfo = {
  /** Present for a sub-agent. */
  parentID?: string
  /** The session whose history this one was copied from. */
  forkedFrom?: string
  inherited?: InheritedCuts
}

export type History = {
  /** Everything stored, compacted away or not, oldest first. */
  all: readonly Message[]
  /** What the next request is built from. */
  visible: readonly Message[]
  /** Who would make that request. */
  agent?: string
  model?: string
}

export type Notice = { text: string; style: "toast" | "chat" }

/** What an adapter has learnt of the other plugins. It is complete by the first request. */
export type OtherPlugins = {
  names: string[]
  /** The descriptions of the tools that are not ours, by name. */
  tools: Map<string, string>
  /** By session, the names of our tools that its last request came to us without. */
  removed: Map<string, readonly string[]>
  /** Clashes that only the user can settle. */
  problems: string[]
}

/** Any of these may fail or hang; the core allows for both. */
export type Host = {
  traits: HostTraits
  describe: DescribeCall
  others?: OtherPlugins
  session(sessionID: string): Promise<SessionInfo>
  history(sessionID: string): Promise<History>
  /** By `provider/model`. */
  model(id: string): Promise<Model | undefined>
  /** Those of `tools` that the permission rules in force offer to an agent. */
  offers(tools: readonly string[], agent: string, sessionID: string): Promise<readonly string[]>
  /** Makes sure that a fork of this session will name it as `forkedFrom`. */
  markForForks(sessionID: string): Promise<void>
  notify(sessionID: string, notice: Notice): Promise<void>
}
