// Reads OpenCode 2's stored messages into the core's form.

import type { Args, Message, ToolCall } from "../../transcript/message.ts"
import { quotesUser } from "../actions.ts"
import { METADATA_KEY } from "../metadata.ts"
import { detailsOf, joined, NONE, usageOf } from "../stored.ts"
import { modelName, type StoredMessage, type StoredStep } from "./api.ts"

type MessageContent = Pick<Message, "author" | "text"> & Partial<Message>

/** A command's answer, which the user sees and the model does not. */
export const isNote = (message: StoredMessage): boolean =>
  message.type === "synthetic" && message.metadata?.[METADATA_KEY] !== undefined

/** By default MCP tools are reached only from a script, in the `execute` tool. */
function innerCalls(metadata: Readonly<Record<string, unknown>> | undefined): ToolCall["inner"] {
  if (!Array.isArray(metadata?.toolCalls)) return undefined
  return metadata.toolCalls.map((made: { tool?: string; input?: Args } | null) => ({
    tool: `${made?.tool}`,
    args: made?.input ?? {},
  }))
}

function callOf({ id, name: tool, state }: Extract<StoredStep["content"][number], { type: "tool" }>): ToolCall {
  const args = typeof state.input === "object" && state.input !== null ? state.input : {}
  if (state.status !== "completed" && state.status !== "error") {
    return { id, tool, args, result: "", media: NONE, status: "running" }
  }
  const content = state.content ?? []
  const texts = content.flatMap((item) => (item.type === "text" ? item.text : []))
  const media = content.flatMap((item) => (item.type === "file" ? { mime: item.mime, url: item.uri } : []))
  if (state.status === "completed") {
    return {
      id,
      tool,
      args,
      result: texts.join("\n"),
      media,
      status: "done",
      inner: innerCalls(state.metadata),
      ...detailsOf(state.metadata),
    }
  }
  const { type, message } = state.error
  const carriesInstructions = quotesUser(message) || type === "permission.rejected"
  return { id, tool, args, result: [message, ...texts].join("\n"), media, status: "failed", carriesInstructions }
}

function readStep({ id, content, model, tokens }: StoredStep): MessageContent {
  let text = ""
  let reasoning: string | undefined
  const calls: ToolCall[] = []
  for (const part of content) {
    if (part.type === "text" && part.text) text = joined(text, part.text)
    else if (part.type === "reasoning") reasoning = joined(reasoning, part.text)
    else if (part.type === "tool") calls.push({ ...callOf(part), byProvider: part.executed })
  }
  if (text === "" && reasoning === undefined && calls.length === 0) return { author: "host", text }
  return { id, author: "model", text, reasoning, calls, model: modelName(model), usage: usageOf(tokens) }
}

function readUser({ text, files = [] }: Extract<StoredMessage, { type: "user" }>): MessageContent {
  const isText = ({ mime }: { mime: string }): boolean => /^text\/|directory$/.test(mime)
  const attached = files.filter(isText).map(({ data }) => Buffer.from(data, "base64").toString())
  const media = files.flatMap((file) =>
    isText(file) ? [] : { mime: file.mime, url: `data:${file.mime};base64,${file.data}` },
  )
  return { author: "user", text: attached.reduce(joined, text), media }
}

/** Undefined for the host's bookkeeping, which is no part of the conversation. */
function contentOf(message: StoredMessage): MessageContent | undefined {
  switch (message.type) {
    case "user":
      return readUser(message)
    case "assistant":
      return readStep(message)
    case "synthetic":
      // OpenCode 1 stores these as the user's, and a message must keep its identity. Instruction files come mid-turn.
      return isNote(message)
        ? undefined
        : { author: message.metadata?.instruction ? "host" : "user", text: message.text }
    case "system":
    case "skill":
      return { author: "host", text: message.text }
    case "compaction": {
      if (message.status !== "completed") return undefined
      const text = joined(message.summary, `${message.metadata?.recent ?? ""}`).trimEnd()
      return { author: "summary", text, usage: usageOf(message.tokens) }
    }
    default:
      return undefined
  }
}

/** By id, in order. */
export function readMessages(stored: readonly StoredMessage[], directory: string): Map<string, Message> {
  const messages = new Map<string, Message>()
  for (const message of stored) {
    const content = contentOf(message)
    if (content)
      messages.set(message.id, { time: message.time.created, media: NONE, calls: NONE, directory, ...content })
  }
  return messages
}
