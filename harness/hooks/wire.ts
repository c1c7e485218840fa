// Stored messages as OpenCode 1 keeps them, and what it sends of them.
import { estimateTokens } from "../../lib/transcript/tokens.ts"

export type ToolState = {
  status: "completed" | "error" | "running"
  input: Record<string, unknown>
  output?: string
  error?: string
  metadata?: Record<string, unknown>
  attachments?: { mime: string; url: string }[]
  time?: { compacted?: number }
}

export type Part = {
  id: string
  type: string
  text?: string
  ignored?: boolean
  tool?: string
  callID?: string
  state?: ToolState
  url?: string
  metadata?: { openai?: { itemId?: string } }
  [more: string]: unknown
}

export type CallPart = Part & { tool: string; state: ToolState }

export type Tokens = { input: number; output: number; reasoning: number; cache: { read: number; write: number } }

export type Stored = {
  info: {
    id: string
    role: "user" | "assistant"
    sessionID: string
    time: { created: number }
    error?: { name: string }
    summary?: boolean
    tokens?: Tokens
    [more: string]: unknown
  }
  parts: Part[]
}

/** Both hosts shorten each result to this when they summarise. */
export const SUMMARY_RESULT_CHARS = 2000

/** The host loads fresh messages for each request. */
export const copied = (messages: readonly Stored[]): Stored[] =>
  messages.map(({ info, parts }) => ({
    info: { ...info },
    parts: parts?.map((part) => (part?.state ? { ...part, state: { ...part.state } } : part && { ...part })),
  }))

export const isCall = (part: Part): part is CallPart => part.type === "tool"
export const callsOf = (messages: readonly Stored[]): CallPart[] =>
  messages.flatMap(({ parts }) => parts.filter(isCall))
export const resultOf = ({ state }: CallPart): string => state.output ?? state.error ?? ""

const isSaid = (part: Part) => isCall(part) || part.type === "text"

export const isSent = ({ info, parts }: Stored): boolean =>
  info.error ? info.error.name === "MessageAbortedError" && parts.some(isSaid) : true

export type Block = { role: string; type: string; text: string; images: string[] }

function blockOf(role: string, part: Part, resultChars: number): Block[] {
  const { type, text = "", url } = part
  if (isCall(part)) {
    const { input, attachments = [], time } = part.state
    const result = time?.compacted ? "[cleared]" : resultOf(part).slice(0, resultChars)
    const images = time?.compacted ? [] : attachments.map((each) => each.url)
    return [{ role, type, text: `${part.tool} ${Object.values(input).map(plain).join("\n")}\n${result}`, images }]
  }
  if (type === "file") return [{ role, type, text: "", images: [`${url}`] }]
  return (type === "text" && !part.ignored) || type === "reasoning" ? [{ role, type, text, images: [] }] : []
}

const plain = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value))

export const wireOf = (messages: readonly Stored[], resultChars = Number.POSITIVE_INFINITY): Block[] =>
  messages.filter(isSent).flatMap(({ info, parts }) => parts.flatMap((part) => blockOf(info.role, part, resultChars)))

export const textOfWire = (wire: readonly Block[]): string => wire.map(({ text }) => text).join("\n")

export const tokensOf = (wire: readonly Block[]): number =>
  wire.reduce(
    (sum, { type, text, images }) => sum + (type === "tool" ? 32 : 6) + estimateTokens(text) + 1500 * images.length,
    0,
  )

/** How many blocks two requests share from their start. */
export function sharedBlocks(before: readonly Block[], after: readonly Block[]): number {
  const differs = before.findIndex(
    ({ role, text, images }, at) =>
      role !== after[at]?.role || text !== after[at].text || `${images}` !== `${after[at].images}`,
  )
  return differs < 0 ? before.length : differs
}

export const isExtension = (before: readonly Block[], after: readonly Block[]): boolean =>
  sharedBlocks(before, after) === before.length
