// Google's Gemini format. Calls need no ids there, so a call without one is paired with its result by name.
import type { Block } from "../prompt.ts"
import { promptTokens } from "../reply.ts"
import { dataEvent, type Format } from "./format.ts"

interface Part {
  text?: string
  thought?: boolean
  thoughtSignature?: string
  functionCall?: { id?: string; name: string; args: object }
  functionResponse?: { id?: string; name: string; response: { content?: unknown }; parts?: Part[] }
}

interface Body {
  systemInstruction?: { parts: Part[] }
  tools?: { functionDeclarations?: { name: string }[] }[]
  contents: { role: "user" | "model"; parts: Part[] }[]
}

function toBlocks(role: Block["role"], parts: Part[]): Block[] {
  return parts.flatMap((part): Block[] => {
    const signature = part.thoughtSignature
    if (part.functionCall) {
      const { name, id = name, args } = part.functionCall
      return [{ role, kind: "call", id, name, text: JSON.stringify(args), signature }]
    }
    if (part.functionResponse) {
      const { name, id = name, response, parts: media = [] } = part.functionResponse
      const text = typeof response.content === "string" ? response.content : JSON.stringify(response)
      return [{ role, kind: "result", id, text }, ...toBlocks(role, media)]
    }
    if (part.text === undefined) return [{ role, kind: "media", text: JSON.stringify(part) }]
    return [{ role, kind: part.thought ? "reasoning" : "text", text: part.text, signature }]
  })
}

const PATH = /\/models\/([^/]+):streamGenerateContent$/

export const gemini: Format = {
  path: PATH,

  parse(json, path) {
    const body = json as Body
    const declarations = (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? [])
    return {
      model: PATH.exec(path)?.[1] ?? "",
      tools: declarations.map((tool) => ({ name: tool.name, text: JSON.stringify(tool) })),
      system: toBlocks("system", body.systemInstruction?.parts ?? []),
      blocks: body.contents.flatMap(({ role, parts }) => toBlocks(role === "model" ? "assistant" : "user", parts)),
    }
  },

  stream({ thoughts, signature, text, calls, usage }) {
    const candidate = (parts: Part[]): object => ({ index: 0, content: { role: "model", parts } })
    const said: Part[] = [
      ...thoughts.filter(Boolean).map((thought) => ({ text: thought, thought: true })),
      ...(text ? [{ text }] : []),
    ]
    // Of parallel calls, only the first is signed.
    const called = calls.map(({ id, name, input }, at) => ({
      functionCall: { id, name, args: input },
      thoughtSignature: at === 0 ? signature : undefined,
    }))
    const usageMetadata = {
      promptTokenCount: promptTokens(usage),
      cachedContentTokenCount: usage.cacheRead,
      candidatesTokenCount: usage.output,
      thoughtsTokenCount: usage.reasoning,
      totalTokenCount: promptTokens(usage) + usage.output + usage.reasoning,
    }
    return {
      opening: said.map((part) => dataEvent({ candidates: [candidate([part])] })),
      closing: [dataEvent({ candidates: [{ ...candidate(called), finishReason: "STOP" }], usageMetadata })],
    }
  },

  error: (code, message) => ({ error: { code, message, status: code === 400 ? "INVALID_ARGUMENT" : "UNAVAILABLE" } }),

  overflow: (tokens, limit) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`,
}
