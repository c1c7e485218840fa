// OpenCode 1.x's stored messages in the rig's shape.
import type { Message, Part, ToolPart } from "@opencode-ai/sdk/v2"
import type { StoredCall, StoredMessage } from "../driver.ts"

export interface HostMessage {
  info: Message
  parts: Part[]
}

function toCall({ tool, state }: ToolPart): StoredCall {
  const output = state.status === "completed" ? state.output : state.status === "error" ? state.error : ""
  return { tool, input: state.input, status: state.status, output }
}

export function toStoredMessage(raw: HostMessage): StoredMessage {
  const { info, parts } = raw
  const texts = parts.filter((part) => part.type === "text")
  const message = {
    id: info.id,
    role: info.role,
    agent: info.agent,
    text: texts.flatMap((part) => (part.ignored ? [] : [part.text])).join("\n"),
    notes: texts.flatMap((part) => (part.ignored && !part.synthetic ? [part.text] : [])),
    reasoning: parts.flatMap((part) => (part.type === "reasoning" ? [part.text] : [])).join("\n"),
    calls: parts.filter((part) => part.type === "tool").map(toCall),
    isSummary: info.summary === true,
    raw,
  }
  if (info.role === "user") return message
  const { input, output, reasoning, cache } = info.tokens
  return {
    ...message,
    usage: { input, output, reasoning, cacheRead: cache.read, cacheWrite: cache.write },
    dollars: info.cost,
    error: info.error && `${info.error.name}: ${JSON.stringify(info.error.data)}`,
  }
}
