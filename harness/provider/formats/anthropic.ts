// Anthropic's Messages format.
import type { Block } from "../prompt.ts"
import { type Format, namedEvent } from "./format.ts"

type Content = string | Part[]
type Part = { cache_control?: object } & (
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "tool_use"; id: string; name: string; input: object }
  | { type: "tool_result"; tool_use_id: string; content?: Content; is_error?: boolean }
  | { type: "image" | "document"; source: object }
)

interface Body {
  model: string
  system?: Content
  tools?: { name: string; cache_control?: object }[]
  messages: { role: Block["role"]; content: Content }[]
  thinking?: { block_binding?: { prefix_mismatch_behavior?: string } }
  cache_control?: object
}

function toBlocks(role: Block["role"], content: Content): Block[] {
  if (typeof content === "string") return [{ role, kind: "text", text: content }]
  return content.flatMap((part) => markLast(partToBlocks(role, part), part.cache_control))
}

function markLast(blocks: Block[], mark: object | undefined): Block[] {
  const last = blocks.at(-1)
  return mark && last ? blocks.with(-1, { ...last, marked: true }) : blocks
}

function partToBlocks(role: Block["role"], part: Part): Block[] {
  switch (part.type) {
    case "text":
      return [{ role, kind: "text", text: part.text }]
    case "thinking":
      return [{ role, kind: "reasoning", text: part.thinking, signature: part.signature }]
    case "tool_use":
      return [{ role, kind: "call", id: part.id, name: part.name, text: JSON.stringify(part.input) }]
    case "tool_result": {
      const inner = toBlocks(role, part.content ?? [])
      const text = inner.flatMap((block) => (block.kind === "text" ? [block.text] : [])).join("\n")
      const media = inner.filter((block) => block.kind === "media")
      return [{ role, kind: "result", id: part.tool_use_id, text, isError: part.is_error }, ...media]
    }
    default:
      return [{ role, kind: "media", text: JSON.stringify(part.source) }]
  }
}

export const anthropic: Format = {
  path: /\/messages$/,

  parse(json) {
    const body = json as Body
    const blocks = body.messages.flatMap(({ role, content }) => toBlocks(role, content))
    return {
      model: body.model,
      tools: (body.tools ?? []).map(({ cache_control, ...tool }) => ({
        name: tool.name,
        text: JSON.stringify(tool),
        marked: cache_control !== undefined,
      })),
      system: toBlocks("system", body.system ?? []),
      blocks: markLast(blocks, body.cache_control),
      dropsUnboundThinking: body.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block",
    }
  },

  stream({ id, model, thoughts, signature, text, calls, usage }) {
    let count = 0
    const block = (content_block: object, ...deltas: object[]): string[] => {
      const index = count++
      return [
        namedEvent("content_block_start", { index, content_block }),
        ...deltas.map((delta) => namedEvent("content_block_delta", { index, delta })),
        namedEvent("content_block_stop", { index }),
      ]
    }
    const prompt = {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
    }
    const message = {
      id,
      type: "message",
      role: "assistant",
      model,
      content: [],
      usage: { ...prompt, output_tokens: 1 },
    }
    const opening = [namedEvent("message_start", { message })]
    for (const thinking of thoughts) {
      const deltas = [
        { type: "thinking_delta", thinking },
        { type: "signature_delta", signature },
      ]
      opening.push(...block({ type: "thinking", thinking: "" }, ...deltas))
    }
    if (text) opening.push(...block({ type: "text", text: "" }, { type: "text_delta", text }))
    const closing = [
      ...calls.flatMap(({ input, ...call }) =>
        block(
          { type: "tool_use", ...call, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ),
      ),
      namedEvent("message_delta", {
        delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn", stop_sequence: null },
        usage: { ...prompt, output_tokens: usage.output + usage.reasoning },
      }),
      namedEvent("message_stop"),
    ]
    return { opening, closing }
  },

  error: (status, message) => ({
    type: "error",
    error: { type: status === 400 ? "invalid_request_error" : "api_error", message },
  }),

  overflow: (tokens, limit) => `prompt is too long: ${tokens} tokens > ${limit} maximum`,
}
