// A session's record in OpenCode 2's two forms, stored and in a request, and a request read back into the record's form
// so that the same checks can judge both versions.
import type { Plugin } from "@opencode/plugin"
import type { ToolCall } from "../../../lib/transcript/message.ts"
import { type CallPart, isCall, type Part, type Stored, type ToolState } from "../wire.ts"

export type HostMessage = Awaited<ReturnType<Plugin.Context["session"]["context"]>>[number]

type Step = Extract<HostMessage, { type: "assistant" }>
type HostCall = Extract<Step["content"][number], { type: "tool" }>
type Finished = Extract<HostCall["state"], { status: "completed" }>

type Result =
  | { type: "text"; value: string }
  | { type: "content"; value: Finished["content"] }
  | { type: "error"; value: { error: { type: string; message: string }; content: [] } }

/** Names the part of the record that a part of a request was made from. It survives a copy, and JSON omits it. */
const ORIGIN = Symbol("origin")

type RequestPart = { [ORIGIN]?: Part; providerMetadata?: Part["metadata"] } & (
  | { type: "text" | "reasoning"; text: string }
  | { type: "media"; media: { url?: string } }
  | { type: "tool-call"; id: string; name: string; input: ToolState["input"] }
  | { type: "tool-result"; id: string; name: string; result: Result }
)

export type RequestMessage = { id?: string; role: "user" | "assistant" | "tool"; content: RequestPart[] }

const TOOL_NAMES: Record<string, string> = { bash: "shell", apply_patch: "patch", task: "subagent" }

const READ =
  /^<path>(.*)<\/path>\n<type>file<\/type>\n<content>\n((\d+):.*)\n\n\((?:.*offset=(\d+))?.*\)\n<\/content>$/s

/** OpenCode 2 has other names for three tools and for the argument `filePath`, and another layout for a read. */
export function translate(call: ToolCall): ToolCall {
  const { filePath, ...others } = call.args
  const [, path, lines, from, next] = READ.exec(call.result) ?? []
  const more = next ? `\n[Output truncated. Continue reading with offset: ${next}]` : ""
  const result = lines
    ? `Read file ${path}, lines ${from}-${Number(from) + lines.split("\n").length - 1}\n${lines}${more}`
    : call.result
  const args = filePath === undefined ? others : { path: filePath, ...others }
  return { ...call, tool: TOOL_NAMES[call.tool] ?? call.tool, args, result }
}

/** A fork gives each message a new id. */
export const hostID = ({ info }: Stored): string => `msg_${info.sessionID}_${info.id}`

function contentOf({ output = "", attachments = [] }: ToolState): Finished["content"] {
  const files = attachments.map(({ mime, url }) => ({ type: "file" as const, mime, uri: url }))
  return [{ type: "text", text: output }, ...files]
}

function storedState(state: ToolState): HostCall["state"] {
  const { input, metadata = {} } = state as Pick<Finished, "input" | "metadata">
  if (state.status === "running") return { status: "running", input, metadata }
  if (state.status === "completed") return { status: "completed", input, metadata, content: contentOf(state) }
  return { status: "error", input, error: { type: "tool.execution", message: `${state.error}` } }
}

export function storedMessage(message: Stored): HostMessage {
  const { info, parts } = message
  const common = { id: hostID(message), time: info.time }
  const text = parts[0]?.text ?? ""
  if (info.summary) {
    const metadata = { recent: `${info.recent}` }
    return { ...common, type: "compaction", status: "completed", reason: "auto", summary: text, metadata }
  }
  if (info.role === "user") {
    const files = parts.flatMap(({ mime, url }) =>
      url ? { mime: `${mime}`, data: url.slice(url.indexOf(",") + 1), source: { type: "inline" as const } } : [],
    )
    return { ...common, type: "user", text, files }
  }
  const content = parts.flatMap((part): Step["content"] => {
    if (isCall(part)) {
      return [{ type: "tool", id: `${part.callID}`, name: part.tool, state: storedState(part.state), time: info.time }]
    }
    return part.type === "text" || part.type === "reasoning" ? [{ type: part.type, text: `${part.text}` }] : []
  })
  const ending: Partial<Step> = info.error
    ? { finish: "error", error: { type: "aborted", message: info.error.name } }
    : { finish: parts.some(isCall) ? "tool-calls" : "stop", tokens: info.tokens }
  const model = { providerID: "test", id: `${info.modelID}` }
  return { ...common, type: "assistant", agent: `${info.agent}`, model, content, ...ending }
}

function resultMessage({ callID, tool: name, state }: CallPart): RequestMessage {
  const result: Result =
    state.status === "error"
      ? { type: "error", value: { error: { type: "tool.execution", message: `${state.error}` }, content: [] } }
      : state.attachments?.length
        ? { type: "content", value: contentOf(state) }
        : { type: "text", value: `${state.output}` }
  return { role: "tool", content: [{ type: "tool-result", id: `${callID}`, name, result }] }
}

/**
 * What the host sends for one message: each result is a message of its own, and a summary is the user's. A step that
 * failed is sent without its reasoning, and only the model that made a step gets its provider's metadata back.
 */
export function requestMessages(message: Stored, model: string): RequestMessage[] {
  const { info, parts } = message
  const content = parts.flatMap((part): RequestPart[] => {
    const { type, text = "", url, metadata } = part
    const common = { [ORIGIN]: part, providerMetadata: info.modelID === model && !info.error ? metadata : undefined }
    if (isCall(part)) {
      return [{ ...common, type: "tool-call", id: `${part.callID}`, name: part.tool, input: part.state.input }]
    }
    if (type === "file") return [{ ...common, type: "media", media: { url } }]
    if (info.summary) return [{ ...common, type: "text", text: `<summary>\n${text}\n</summary>\n\n${info.recent}` }]
    return type === "text" || (type === "reasoning" && !info.error) ? [{ ...common, type, text }] : []
  })
  const role = info.summary ? "user" : info.role
  return [{ id: hostID(message), role, content }, ...parts.filter(isCall).map(resultMessage)]
}

function resultState(result: Result): Omit<ToolState, "input"> {
  if (result.type === "error") return { status: "error", error: result.value.error.message }
  if (result.type === "text") return { status: "completed", output: result.value, attachments: [] }
  return {
    status: "completed",
    output: result.value.map((item) => (item.type === "text" ? item.text : "")).join(""),
    attachments: result.value.flatMap((item) => (item.type === "file" ? { mime: item.mime, url: item.uri } : [])),
  }
}

function readPart(part: Exclude<RequestPart, { type: "tool-result" }>): Part {
  const origin = part[ORIGIN]
  const common = { id: origin?.id ?? "a part of no message", metadata: part.providerMetadata }
  if (part.type === "media") return { ...common, type: "file", url: part.media.url }
  if (part.type !== "tool-call") return { ...common, type: part.type, text: part.text }
  const state: ToolState = { status: "running", input: part.input, metadata: origin?.state?.metadata }
  return { ...common, type: "tool", tool: part.name, callID: part.id, state }
}

/**
 * Reads a request as a provider would, joining each result to its call, and throws where a provider would refuse it.
 * `record` holds the messages that the request was built from.
 */
export function readRequest(request: readonly RequestMessage[], record: readonly Stored[]): Stored[] {
  const infos = new Map(record.map((message) => [hostID(message), message.info]))
  const messages: Stored[] = []
  let awaited: CallPart[] = []
  for (const { id, role, content } of request) {
    if (content.length === 0) throw new Error("The request holds an empty message")
    const parts: Part[] = []
    for (const part of content) {
      if (part.type !== "tool-result") {
        parts.push(readPart(part))
        continue
      }
      const call = awaited.shift()
      if (call?.callID !== part.id) throw new Error(`The result of ${part.id} answers no call`)
      Object.assign(call.state, resultState(part.result))
    }
    if (role === "tool") continue
    const info = infos.get(`${id}`)
    if (!info) throw new Error(`The request holds ${id}, which is no part of the conversation`)
    if (awaited.length > 0) break
    awaited = parts.filter(isCall)
    messages.push({ info: { ...info, role, error: undefined }, parts })
  }
  if (awaited[0]) throw new Error(`The call ${awaited[0].id} has no result`)
  return messages
}
