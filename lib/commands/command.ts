// What a command is, and what it works with.

import type { Engine } from "../session/engine.ts"

/** Text for the user alone, or a prompt that starts a turn of the model. */
export type Answer = { kind: "text"; text: string } | { kind: "prompt"; prompt: string }

export type ListedSession = { id: string; title: string; createdAt: number }

/** When a call's step was created, and which of its calls it is. */
export type CallPlace = { time: number; index: number }

/** The ways to make a session of any project smaller for good. */
export type Handover = {
  exists(sessionID: string): Promise<boolean>
  clearResults(sessionID: string, calls: readonly CallPlace[]): Promise<void>
  compact(sessionID: string, model: string): Promise<void>
}

/** What commands need from a host, beyond what the engine has. */
export type CommandHost = {
  /** This project's top-level sessions, the most recently used first. */
  recentSessions(limit: number): Promise<ListedSession[]>
  agentNames(): Promise<string[]>
  /** Shows how far a long command has got. */
  progress(sessionID: string, text: string): void
  /** Absent where the host can compact a history of any size. */
  handover?: Handover
  /** What does not work on this host, a sentence each. */
  limitations: readonly string[]
}

export type SubAgent = ListedSession & {
  agent: string
  /** Whether this process is running it now. */
  running: boolean
  /** By the host's own count: dollars, and prompt tokens over all its requests. */
  cost: number
  sentTokens: number
}

/** What an optional feature adds to the commands and the sidebar. */
export type CommandExtension = {
  commands: readonly Command[]
  sidebarLines(sessionID: string): Promise<string[]>
  /** A session's children, and theirs in turn. */
  subAgents(sessionID: string): Promise<SubAgent[]>
}

export type CommandContext = { engine: Engine; extension: CommandExtension; host: CommandHost }

export type Invocation = CommandContext & {
  sessionID: string
  /** All that follows the command's name, trimmed, in the user's letter case. */
  argument: string
}

export type Command = {
  name: string
  /** Its argument, as the help shows it. A command without one takes none. */
  takes?: string
  summary: string
  /** A string is text for the user. */
  run(invocation: Invocation): Promise<string | Answer>
}
