// Turns a scripted reply into a signed answer with its output counted.
import type { Binding } from "./binding.ts"
import type { Model } from "./models.ts"
import { digest } from "./prompt.ts"
import type { Answer, Reply, Usage } from "./reply.ts"
import { sign } from "./signature.ts"
import { countTokens } from "./tokens.ts"

let serial = 0

export function composeAnswer(
  reply: Reply,
  request: { model: Model; binding: Binding; usage: Omit<Usage, "output" | "reasoning"> },
): Answer {
  const { model, binding, usage } = request
  serial += 1
  const calls = (reply.calls ?? []).map(({ id, name, input }, at) => ({
    id: id ?? `call_${serial}_${at}`,
    name,
    input,
  }))
  const mustReason = model.alwaysReasons && calls.length > 0
  // With no signature to carry it, empty reasoning is none at all.
  const scripted = model.format === "openai-compatible" ? reply.reasoning || undefined : reply.reasoning
  const reasoning = scripted ?? (mustReason ? `Next I need ${calls.map(({ name }) => name).join(", ")}.` : undefined)
  const thoughts = [reasoning ?? []].flat()
  const signature = sign({
    serial,
    thoughts: thoughts.map((thought) => digest(thought)),
    text: reply.text ? digest(reply.text) : undefined,
    callIds: calls.map(({ id }) => id),
    prefix: binding.prefix,
    previous: binding.previous,
  })
  const output = countTokens(
    [reply.text ?? "", ...calls.map(({ name, input }) => name + JSON.stringify(input))].join(""),
  )
  return {
    id: `reply_${serial}`,
    model: model.id,
    thoughts,
    signature,
    text: reply.text,
    calls,
    usage: { ...usage, output, reasoning: countTokens(thoughts.join("\n")) },
  }
}
