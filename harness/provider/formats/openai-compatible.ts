// OpenAI's Chat Completions format, with the `reasoning_content` that DeepSeek and Kimi add to it.
import type { Block } from "../prompt.ts"
import { promptTokens } from "../reply.ts"
import { dataEvent, type Format, splitSystem } from "./format.ts"

interface Message {
  role: "system" | "developer" | "user" | "assistant" | "tool"
  content?: string | null | { type: string; text?: string; cache_control?: object }[]
  reasoning_content?: string
  tool_calls?: { id: string; function: { name: string; arguments: string }; cache_control?: object }[]
  tool_call_id?: string
  cache_control?: object
}

interface Body {
  model: string
  tools?: { function: { name: string } }[]
  messages: Message[]
}

function contentBlocks(role: Block["role"], { content, cache_control }: Message): Block[] {
  const parts = typeof content === "string" ? [{ type: "text", text: content, cache_control }] : (content ?? [])
  return parts.map(({ cache_control: mark, ...part }) => ({
    role,
    kind: part.text === undefined ? "media" : "text",
    text: part.text ?? JSON.stringify(part),
    marked: mark !== undefined,
  }))
}

function toBlocks(message: Message): Block[] {
  if (message.role === "tool") {
    const parts = contentBlocks("user", message)
    const text = parts.map((part) => part.text).join("\n")
    return [{ role: "user", kind: "result", id: message.tool_call_id, text, marked: parts.some((part) => part.marked) }]
  }
  if (message.role !== "assistant") return contentBlocks(message.role === "user" ? "user" : "system", message)
  const role = "assistant"
  const calls = (message.tool_calls ?? []).map(
    ({ id, function: { name, arguments: text }, cache_control }): Block => ({
      role,
      kind: "call",
      id,
      name,
      text,
      marked: cache_control !== undefined,
    }),
  )
  const reasoning: Block[] = message.reasoning_content
    ? [{ role, kind: "reasoning", text: message.reasoning_content }]
    : []
  // Beside calls, an empty string is this format's way to say nothing.
  const said = calls.length > 0 && message.content === "" ? [] : contentBlocks(role, message)
  return [...reasoning, ...said, ...calls]
}

export const openaiCompatible: Format = {
  path: /\/chat\/completions$/,

  parse(json) {
    const body = json as Body
    return {
      model: body.model,
      tools: (body.tools ?? []).map((tool) => ({ name: tool.function.name, text: JSON.stringify(tool.function) })),
      ...splitSystem(body.messages.flatMap(toBlocks)),
    }
  },

  stream({ id, model, thoughts, text, calls, usage }) {
    const head = { id, object: "chat.completion.chunk", created: 0, model }
    const chunk = (delta: object, finish_reason: string | null = null): string =>
      dataEvent({ ...head, choices: [{ index: 0, delta, finish_reason }] })
    const completion = usage.output + usage.reasoning
    return {
      opening: [
        chunk({ role: "assistant" }),
        ...thoughts.map((thought) => chunk({ reasoning_content: thought })),
        ...(text ? [chunk({ content: text })] : []),
      ],
      closing: [
        ...calls.map(({ id, name, input }, index) =>
          chunk({
            tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(input) } }],
          }),
        ),
        chunk({}, calls.length > 0 ? "tool_calls" : "stop"),
        dataEvent({
          ...head,
          choices: [],
          usage: {
            prompt_tokens: promptTokens(usage),
            completion_tokens: completion,
            total_tokens: promptTokens(usage) + completion,
            prompt_tokens_details: { cached_tokens: usage.cacheRead },
            completion_tokens_details: { reasoning_tokens: usage.reasoning },
          },
        }),
        "data: [DONE]\n\n",
      ],
    }
  },

  error: (status, message) => ({ error: { type: status === 400 ? "invalid_request_error" : "server_error", message } }),

  overflow: (tokens, limit) =>
    `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`,
}
