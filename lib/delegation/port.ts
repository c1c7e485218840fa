// What delegation asks of OpenCode. Each host version has one adapter that provides it.

import type { SubAgent } from "../commands/command.ts"
import type { Rule } from "../host/permissions.ts"
import type { Message } from "../transcript/message.ts"

/** What we keep with a child session, in the host. */
export type ChildRecord = {
  /** Present for a child of `spawn_agent`. */
  name?: string
  /** Why we cancelled it, and when. A child that is prompted again afterwards is no longer cancelled. */
  cancelled?: { reason: string; at: number }
}

export type ChildSession = SubAgent & { record: ChildRecord }

export type Work = {
  messages: readonly Message[]
  /** How its last turn ended. `unfinished` is a turn that is going on, or that the host did not live to end. */
  ending: "completed" | "error" | "cancelled" | "unfinished"
  reason?: string
  /** A tool is running, or waiting for the user's answer. */
  inTool: boolean
  lastActiveAt: number
}

export type AgentInfo = {
  name: string
  mode: "primary" | "subagent" | "all"
  hidden: boolean
  /** `provider/model`, where the agent names its own. */
  model?: string
  rules: readonly Rule[]
}

/** A tool or an MCP server, with the permission that governs it, such as `edit` or `github_*`. */
export type Capability = { name: string; permission: string }

/** All that there is to choose from. */
export type Offer = {
  agents: readonly AgentInfo[]
  /** Without MCP tools, and without those that the user keeps for primary agents. */
  tools: readonly Capability[]
  /** `resources` is where a server's resources are governed apart from its tools. */
  servers: readonly (Capability & { resources?: Omit<Rule, "action"> })[]
  /** As `provider/model`. */
  models: readonly string[]
  permissions: {
    /** The host's own delegation tool, whose rules take an agent's name. */
    task: string
    /** Those under which files can be changed. */
    writing: readonly string[]
    /** Those that are no tool, but a check on the way, such as leaving the project's directory. */
    checks: readonly string[]
    /** Those that no child gets. */
    primaryOnly: readonly string[]
  }
}

export type ParentSession = {
  isChild: boolean
  /** `provider/model`. */
  model: string
  variant?: string
  /** The session's own rules, which follow its agent's. */
  rules: readonly Rule[]
}

export type Launch = {
  name: string
  agent: string
  model: string
  variant?: string
  /** They follow the agent's own rules, and decide every request. */
  rules: readonly Rule[]
  /** Added to the agent's system prompt. */
  system: string
  prompt: string
}

export type DelegationHost = {
  offer(): Promise<Offer>
  parent(sessionID: string): Promise<ParentSession>
  /** Oldest first. */
  children(parentID: string): Promise<ChildSession[]>
  work(childID: string): Promise<Work>
  /** Makes a child session with `name` in its record, and gives its id. */
  create(parentID: string, launch: Launch): Promise<string>
  /** Prompts a child, calls `onActivity` whenever it says or does something, and resolves when its turn has ended. */
  run(childID: string, launch: Launch, onActivity: () => void): Promise<void>
  record(childID: string, values: ChildRecord): Promise<void>
  /** Ends a child's turn and its open permission prompts. */
  abort(childID: string): Promise<void>
  /** Shows the user a text, in place of the one shown before. */
  show(sessionID: string, text: string, milliseconds: number): Promise<void>
  /** Closes the permission prompt that a call of ours has open, and no other. */
  withdraw(sessionID: string, callID: string): Promise<void>
}
