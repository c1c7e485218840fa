// Reads OpenCode 1's messages into the core's form. Other plugins edit them too, so no field is taken on trust: a
// throw here would send a history on unpruned that may be several times the window.

import type { AssistantMessage, FilePart, Part, ToolPart, ToolStateError, UserMessage } from "@opencode-ai/sdk/v2"
import { valueText } from "../../transcript/args.ts"
import type { Media, Message, ToolCall } from "../../transcript/message.ts"
import { quotesUser } from "../actions.ts"
import type { ResultSizes } from "../pruner-watch.ts"
import { detailsOf, joined, NONE, usageOf } from "../stored.ts"
import type { HostMessage } from "./client.ts"

const mediaOf = ({ mime, url }: FilePart): Media => ({ mime, url })

const listed = <Item>(items: readonly Item[] | undefined): readonly Item[] =>
  Array.isArray(items) ? items.filter(Boolean) : NONE

const timeOf = ({ time }: HostMessage["info"]): number => (Number.isFinite(time?.created) ? time.created : 0)

/** The host sends what an interrupted command had printed, in place of the error. */
export function errorShown({ metadata, error }: ToolStateError): string {
  return metadata?.interrupted && typeof metadata.output === "string" ? metadata.output : error
}

function callOf({ callID, tool: name, state }: ToolPart): ToolCall {
  const [id, tool] = [valueText(callID), valueText(name)]
  const args = typeof state?.input === "object" && state.input !== null ? state.input : {}
  if (state?.status === "error") {
    const result = valueText(errorShown(state))
    return { id, tool, args, result, media: NONE, status: "failed", carriesInstructions: quotesUser(result) }
  }
  if (state?.status !== "completed") return { id, tool, args, result: "", media: NONE, status: "running" }
  const { fullResult, exitCode } = detailsOf(state.metadata)
  return {
    id,
    tool,
    args,
    result: valueText(state.output ?? ""),
    fullResult,
    media: state.attachments ? listed(state.attachments).map(mediaOf) : NONE,
    status: "done",
    exitCode,
    cleared: Boolean(state.time?.compacted),
  }
}

function readUser({ info, parts }: HostMessage, directory: string): Message {
  let text = ""
  const media: Media[] = []
  for (const part of listed(parts)) {
    if (part.type === "text" && !part.ignored && part.text) text = joined(text, valueText(part.text))
    // Text files and folders arrive as text parts as well.
    else if (part.type === "file" && !/^text\/plain|directory$/.test(valueText(part.mime))) media.push(mediaOf(part))
    else if (part.type === "compaction" || part.type === "subtask") text = joined(text, `(${part.type})`)
  }
  return { author: "user", time: timeOf(info), text, media, calls: NONE, directory }
}

function readAssistant(info: AssistantMessage, parts: readonly Part[], directory: string): Message {
  let text = ""
  let reasoning: string | undefined
  const calls: ToolCall[] = []
  for (const part of parts) {
    if (part.type === "text" && part.text) text = joined(text, valueText(part.text))
    else if (part.type === "reasoning") reasoning = joined(reasoning, valueText(part.text ?? ""))
    else if (part.type === "tool") calls.push(callOf(part))
  }
  const time = timeOf(info)
  const said = text !== "" || calls.length > 0
  const sent = info.error ? info.error.name === "MessageAbortedError" && said : said || reasoning !== undefined
  if (!sent) return { author: "host", time, text: "", media: NONE, calls: NONE, directory }
  const usage = usageOf(info.tokens)
  // A command that the user ran is stored as a step, but no model started or finished it.
  const byModel = usage !== undefined || info.finish !== undefined || parts.some(({ type }) => type === "step-start")
  return {
    id: info.id,
    author: info.summary ? "summary" : byModel ? "model" : "host",
    time,
    text,
    reasoning,
    media: NONE,
    calls,
    directory: typeof info.path?.cwd === "string" ? info.path.cwd : directory,
    model: info.modelID && `${info.providerID}/${info.modelID}`,
    usage,
  }
}

export const readMessages = (messages: readonly HostMessage[], directory: string): Message[] =>
  messages.map((message) =>
    message.info.role === "assistant"
      ? readAssistant(message.info, listed(message.parts), directory)
      : readUser(message, directory),
  )

export function resultSizes(messages: readonly HostMessage[]): ResultSizes {
  const sizes = new Map<string, number>()
  for (const { parts } of messages) {
    for (const part of listed(parts)) {
      if (part.type === "tool" && part.state?.status === "completed") sizes.set(part.id, part.state.output?.length ?? 0)
    }
  }
  return sizes
}

/** The newest user message names the agent and the model. Another plugin may have added one that does not. */
export function inCharge(messages: readonly HostMessage[]): { user?: UserMessage; agent: string; model: string } {
  const user = messages.findLast(({ info }) => info.role === "user" && info.model)?.info as UserMessage | undefined
  const step = user ? undefined : (messages.findLast(({ info }) => info.role === "assistant")?.info as AssistantMessage)
  const { providerID, modelID } = user?.model ?? step ?? {}
  return { user, agent: (user ?? step)?.agent ?? "", model: modelID ? `${providerID}/${modelID}` : "" }
}

/** What the host builds a request from: the last finished compaction, the tail that it kept, and all that followed. */
export function sinceCompaction(messages: readonly HostMessage[]): readonly HostMessage[] {
  const end = messages.findLastIndex(
    ({ info }) => info.role === "assistant" && info.summary && info.finish && !info.error,
  )
  const start = messages.findIndex(
    ({ info }) => info.id === (messages[end]?.info as AssistantMessage | undefined)?.parentID,
  )
  if (end < 0 || start < 0) return messages
  const tailID = messages[start]?.parts.find((part) => part.type === "compaction")?.tail_start_id
  const tailStart = messages.findIndex(({ info }) => info.id === tailID)
  const tail = tailStart < 0 ? [] : messages.slice(tailStart, start)
  return [...messages.slice(start, end + 1), ...tail, ...messages.slice(end + 1)]
}
