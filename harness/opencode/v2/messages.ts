// OpenCode 2.x's stored messages in the rig's shape.
import type { StoredCall, StoredMessage } from "../driver.ts"

interface Failure {
  type: string
  message: string
}

interface ToolPart {
  type: "tool"
  name: string
  state: {
    status: "streaming" | "running" | "completed" | "error"
    /** Unparsed text while it streams. */
    input: Record<string, unknown> | string
    content?: { text?: string }[]
    error?: Failure
  }
}

export interface HostMessage {
  id: string
  type: string
  agent?: string
  text?: string
  /** What the user is shown of a synthetic message. */
  description?: string
  summary?: string
  content?: ({ type: "text" | "reasoning"; text: string } | ToolPart)[]
  tokens?: { input: number; output: number; reasoning: number; cache: { read: number; write: number } }
  cost?: number
  error?: Failure
}

const ROLES: Record<string, StoredMessage["role"]> = {
  user: "user",
  synthetic: "user",
  assistant: "assistant",
  compaction: "assistant",
}

function toCall({ name, state }: ToolPart): StoredCall {
  return {
    tool: name,
    input: typeof state.input === "string" ? {} : state.input,
    status: state.status === "streaming" ? "pending" : state.status,
    output: state.error?.message ?? (state.content ?? []).flatMap((item) => item.text ?? []).join("\n"),
  }
}

/** Leaves out the host's bookkeeping, but for the record of a failed turn, which may be all that holds the error. */
export function toStoredMessages(all: HostMessage[]): StoredMessage[] {
  return all.flatMap((raw, at) => {
    const role = ROLES[raw.type] ?? (raw.error && !all[at - 1]?.error ? "assistant" : undefined)
    if (!role) return []
    const { content = [], tokens, error } = raw
    const textOf = (type: "text" | "reasoning"): string =>
      content.flatMap((part) => (part.type === type ? [part.text] : [])).join("\n")
    return {
      id: raw.id,
      role,
      // A user's message names no agent, so it takes that of the step that answered it.
      agent: all.slice(at).find((message) => message.agent)?.agent ?? "",
      text: raw.text ?? raw.summary ?? textOf("text"),
      notes: raw.description ? [raw.description] : [],
      reasoning: textOf("reasoning"),
      calls: content.filter((part) => part.type === "tool").map(toCall),
      isSummary: raw.type === "compaction",
      usage: tokens && {
        input: tokens.input,
        output: tokens.output,
        reasoning: tokens.reasoning,
        cacheRead: tokens.cache.read,
        cacheWrite: tokens.cache.write,
      },
      dollars: raw.cost,
      error: error && `${error.type}: ${error.message}`,
      raw,
    }
  })
}
