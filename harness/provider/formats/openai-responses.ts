// OpenAI's Responses format, used without server-side storage: reasoning comes back as encrypted content.
import type { Block } from "../prompt.ts"
import { promptTokens } from "../reply.ts"
import { type Format, namedEvent, splitSystem } from "./format.ts"
import { openaiCompatible } from "./openai-compatible.ts"

type Content = string | { type: string; text?: string }[]
type Item =
  | { type?: "message"; role: "system" | "developer" | "user" | "assistant"; content: Content }
  | { type: "reasoning"; summary: { text: string }[]; encrypted_content?: string }
  | { type: "function_call"; call_id: string; name: string; arguments: string }
  | { type: "function_call_output"; call_id: string; output: Content }

interface Body {
  model: string
  instructions?: string
  tools?: { name: string }[]
  input: Item[]
}

function contentBlocks(role: Block["role"], content: Content): Block[] {
  if (typeof content === "string") return [{ role, kind: "text", text: content }]
  return content.map((part) =>
    part.text === undefined
      ? { role, kind: "media", text: JSON.stringify(part) }
      : { role, kind: "text", text: part.text },
  )
}

function toBlocks(item: Item): Block[] {
  switch (item.type) {
    case "reasoning": {
      const text = item.summary.map((part) => part.text).join("\n")
      return [{ role: "assistant", kind: "reasoning", text, signature: item.encrypted_content }]
    }
    case "function_call":
      return [{ role: "assistant", kind: "call", id: item.call_id, name: item.name, text: item.arguments }]
    case "function_call_output": {
      const inner = contentBlocks("user", item.output)
      const text = inner.flatMap((block) => (block.kind === "text" ? [block.text] : [])).join("\n")
      return [{ role: "user", kind: "result", id: item.call_id, text }, ...inner.filter(({ kind }) => kind === "media")]
    }
    default:
      return contentBlocks(item.role === "developer" ? "system" : item.role, item.content)
  }
}

export const openaiResponses: Format = {
  path: /\/responses$/,

  parse(json) {
    const body = json as Body
    return {
      model: body.model,
      dropsUnboundThinking: true,
      tools: (body.tools ?? []).map((tool) => ({ name: tool.name, text: JSON.stringify(tool) })),
      ...splitSystem([...contentBlocks("system", body.instructions || []), ...body.input.flatMap(toBlocks)]),
    }
  },

  stream({ id, model, thoughts, signature, text, calls, usage }) {
    const output: object[] = []
    const item = (start: { type: string }, end: object, ...deltas: [string, object][]): string[] => {
      const output_index = output.length
      const item_id = `${id}_${output_index}`
      const done = { id: item_id, ...start, ...end, status: "completed" }
      output.push(done)
      return [
        namedEvent("response.output_item.added", { output_index, item: { id: item_id, ...start } }),
        ...deltas.map(([type, data]) => namedEvent(`response.${type}`, { item_id, output_index, ...data })),
        namedEvent("response.output_item.done", { output_index, item: done }),
      ]
    }
    const response = { id, object: "response", created_at: 0, model }
    const opening = [namedEvent("response.created", { response })]
    if (thoughts.length > 0) {
      const start = { type: "reasoning", summary: [] }
      const summary = thoughts.map((thought) => ({ type: "summary_text", text: thought }))
      const deltas = summary.flatMap((part, summary_index): [string, object][] => [
        ["reasoning_summary_part.added", { summary_index, part: { ...part, text: "" } }],
        ["reasoning_summary_text.delta", { summary_index, delta: part.text }],
        ["reasoning_summary_part.done", { summary_index, part }],
      ])
      opening.push(...item(start, { summary, encrypted_content: signature }, ...deltas))
    }
    if (text) {
      const start = { type: "message", role: "assistant", content: [] }
      const content = [{ type: "output_text", text, annotations: [] }]
      opening.push(...item(start, { content }, ["output_text.delta", { content_index: 0, delta: text }]))
    }
    const closing = calls.flatMap((call) => {
      const start = { type: "function_call", call_id: call.id, name: call.name, arguments: "" }
      const json = JSON.stringify(call.input)
      return item(start, { arguments: json }, ["function_call_arguments.delta", { delta: json }])
    })
    const totals = {
      input_tokens: promptTokens(usage),
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output + usage.reasoning,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: promptTokens(usage) + usage.output + usage.reasoning,
    }
    closing.push(
      namedEvent("response.completed", { response: { ...response, status: "completed", output, usage: totals } }),
    )
    return { opening, closing }
  },

  error: openaiCompatible.error,

  overflow: () => "Your input exceeds the context window of this model. Please adjust your input and try again.",
}
