// Providers tie reasoning to what follows it, and refuse either one without the other.

/** `output` is a text or a call. */
export type PartRole = "reasoning" | "output" | "dropped output" | "other"

/** An output that has lost its reasoning is sent `detached`: without its item id. */
export type PartOutcome = "kept" | "dropped" | "detached"

/** What becomes of each part of a step. Reasoning goes where `dropReasoning` says so, or with the call that it led to. */
export function partOutcomes(roles: readonly PartRole[], dropReasoning: boolean): PartOutcome[] {
  let reasoningGone = dropReasoning
  return roles.map((role, at) => {
    if (role === "other") return "kept"
    if (role === "dropped output") return "dropped"
    if (role === "output") return reasoningGone ? "detached" : "kept"
    const follower = roles.find((later, place) => place > at && (later === "output" || later === "dropped output"))
    reasoningGone = dropReasoning || follower === "dropped output"
    return reasoningGone ? "dropped" : "kept"
  })
}

type ByProvider = Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>

/** A part's options for each provider, without OpenAI's item id. Undefined where they hold none. */
export function withoutItemID<Options extends ByProvider>(options: Options | undefined): Options | undefined {
  const entries = Object.entries(options ?? {})
  if (!entries.some(([, own]) => own?.itemId)) return undefined
  const rest = entries.map(([provider, own]) => {
    const { itemId: _, ...others } = own ?? {}
    return [provider, own?.itemId ? others : own]
  })
  return Object.fromEntries(rest)
}
