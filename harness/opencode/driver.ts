// What the rig needs from a version of OpenCode. Supporting another version means implementing `Driver`.
import type { Prompt } from "../provider/prompt.ts"
import type { Usage } from "../provider/reply.ts"
import type { RequestKind } from "../provider/traffic.ts"
import type { BuiltInTool } from "./calls.ts"
import type { Exit } from "./process.ts"
import type { Sandbox } from "./sandbox.ts"

export interface Driver {
  name: string
  /** The host's name for each built-in tool, and for the arguments that it names differently. */
  tools: Record<BuiltInTool, { name: string; renames?: Record<string, string> }>
  kindOf(prompt: Prompt): RequestKind
  /** Readies a directory from which the host reads configuration, so that it downloads nothing into it. */
  prepareConfigDirectory(directory: string): void
  start(sandbox: Sandbox): Promise<Host>
}

export interface Host {
  /** Changes with a restart. */
  url(): string
  project(directory: string): HostProject
  /** Stops the server and starts another on the same home. Projects and sessions stay usable. */
  restart(signal?: "SIGTERM" | "SIGKILL"): Promise<void>
  /** Everything that the server has logged, across restarts. */
  log(): string
  stop(): Promise<void>
}

export interface HostProject {
  /** Returns its id. Without a title, the host asks the model for one. */
  createSession(options: { title?: string; parentId?: string }): Promise<string>
  session(id: string): HostSession
  sessionIds(): Promise<string[]>
  /** Everything that the host has announced for this project up to now. */
  events(): Promise<HostEvent[]>
  toasts(): Promise<Toast[]>
  pendingPermissions(): Promise<Permission[]>
  replyPermission(id: string, reply: "once" | "always" | "reject"): Promise<void>
  /** `opencode run`, in a process of its own. With `command`, the message holds the command's arguments. */
  run(message: string, options?: TurnOptions & { sessionId?: string; command?: string }): Promise<Exit>
  /** Takes what `HostSession.export` gave, and returns the session's id. */
  import(exported: string): Promise<string>
  /** Any other command line. */
  cli(args: string[]): Promise<Exit>
  /** The host's own HTTP API, for what only one version can do. */
  api<Result>(method: string, path: string, body?: object): Promise<Result>
  /** What starts the TUI on a session of the running server. */
  terminal(sessionId: string): string[]
  /** Unloads the project and its plugins. The next call loads them, and their configuration, afresh. */
  unload(): Promise<void>
}

export interface HostSession {
  info(): Promise<SessionInfo>
  /** Resolves when the turn has ended, with its last message. */
  prompt(text: string, options?: TurnOptions & { attachments?: Attachment[] }): Promise<StoredMessage>
  /** Runs a slash command. Throws if the host reports an error. */
  command(name: string, args: string): Promise<CommandAnswer>
  messages(): Promise<StoredMessage[]>
  /** Copies the messages before the given one, or all of them, and returns the new id. */
  fork(beforeMessageId?: string): Promise<string>
  /** Undoes this user message and all after it. */
  revert(messageId: string): Promise<void>
  unrevert(): Promise<void>
  compact(model: string): Promise<void>
  abort(): Promise<void>
  delete(): Promise<void>
  childIds(): Promise<string[]>
  export(): Promise<string>
}

interface TurnOptions {
  agent?: string
  /** `provider/model`. */
  model?: string
}

export interface Attachment {
  mime: string
  /** A `data:` or `file:` URL. */
  url: string
}

interface SessionInfo {
  title: string
  parentId?: string
  agent?: string
  modelId?: string
  busy: boolean
  /** The message at which a pending undo starts. */
  revertedAt?: string
}

export interface StoredMessage {
  id: string
  role: "user" | "assistant"
  agent: string
  /** Text that is part of the conversation. */
  text: string
  /** Text that is shown to the user and not sent to the model. */
  notes: string[]
  reasoning: string
  calls: StoredCall[]
  isSummary: boolean
  usage?: Usage
  dollars?: number
  error?: string
  /** The message in the host's own shape. */
  raw: unknown
}

export interface StoredCall {
  /** As the host names it. */
  tool: string
  input: Record<string, unknown>
  status: "pending" | "running" | "completed" | "error"
  /** The result, or the error of a failed call. */
  output: string
}

export interface CommandAnswer {
  /** All that the user was shown: the notes, then the toasts. */
  text: string
  notes: string[]
  toasts: Toast[]
}

export interface Toast {
  title?: string
  message: string
  variant: string
}

interface Permission {
  id: string
  sessionId: string
  permission: string
  patterns: string[]
}

/** In the host's own names. */
export interface HostEvent {
  type: string
  properties: Record<string, unknown>
}
