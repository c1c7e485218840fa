// What pruning needs to know about a model: its prices, its window, and how it treats caching and reasoning.

import { z } from "zod"
import { isLocal } from "./local.ts"

/** Dollars per million tokens, for prompts of more than `above` tokens. A zero price is an unknown one. */
const tierSchema = z.object({
  above: z.number(),
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
})

export const modelSchema = z.object({
  /** `provider/model`. */
  id: z.string(),
  /** Cheapest first. Empty where prices are unknown. */
  tiers: z.array(tierSchema),
  /** The whole window, or 0 where unknown. */
  window: z.number(),
  /** The size that a request must stay below, or 0 where unknown. */
  usable: z.number(),
  /** Whether the host compacts at `usable`. It does not where compaction is off, or it takes the window to be larger. */
  hostCompacts: z.boolean().default(true),
  /** Whether it runs on the user's own hardware and lists no price, so that a request costs only time. */
  local: z.boolean().default(false),
  /** A `breakpoints` cache is lost whole on any old edit; a `prefix` cache holds up to the edit. */
  cache: z.enum(["breakpoints", "prefix"]),
  /** An old step may lose `optional` reasoning. `bound` reasoning is valid only while all before it is unchanged. */
  reasoning: z.enum(["optional", "required", "bound"]),
})

export type Tier = z.infer<typeof tierSchema>
export type Model = z.infer<typeof modelSchema>

export type ModelListing = Pick<Model, "id" | "tiers" | "window" | "usable"> & {
  /** Whether the host's automatic compaction is on. */
  autoCompaction?: boolean
  /** Where its requests go, if the host says. */
  baseURL?: string
  /** The name that the provider's API knows it by. */
  apiName: string
  /** Whether it is reached through Anthropic's wire format. */
  anthropicWire: boolean
  /** Whether the host sends reasoning back in a field of each message, which such models then insist on. */
  interleaved: boolean
}

const CLAUDE_VERSION = /claude-(?:[a-z]+-)?(\d{1,2})(?:[.-](\d{1,2}))?(?!\d)/
const GPT_VERSION = /gpt-(\d)(?:\.(\d{1,2}))?(?!\d)/

/** 5.1 is 501. */
function versionIn(names: string, family: RegExp): number {
  const [, major = 0, minor = 0] = family.exec(names) ?? []
  return Number(major) * 100 + Number(minor)
}

function reasoningOf(names: string, interleaved: boolean): Model["reasoning"] {
  if (versionIn(names, CLAUDE_VERSION) >= 501 || versionIn(names, GPT_VERSION) >= 602) return "bound"
  // Only families known to accept an old step without its reasoning; a wrong guess is a refused request.
  return !interleaved && /claude|gpt-(?!oss)/.test(names) ? "optional" : "required"
}

export function modelFrom(listing: ModelListing): Model {
  const { id, apiName, window, usable, autoCompaction = true, baseURL, anthropicWire, interleaved } = listing
  const tiers = listing.tiers.filter((tier) => tier.input > 0).sort((a, b) => a.above - b.above)
  const names = `${apiName} ${id.slice(id.indexOf("/") + 1)}`.toLowerCase()
  return {
    id,
    tiers,
    window,
    usable: Math.max(0, usable),
    hostCompacts: autoCompaction && usable > 0,
    local: tiers.length === 0 && isLocal(id.slice(0, id.indexOf("/")), names, baseURL),
    cache: anthropicWire || /claude|anthropic/.test(names) ? "breakpoints" : "prefix",
    reasoning: reasoningOf(names, interleaved),
  }
}

/** A model that the host does not list. */
export const unlistedModel = (id: string): Model =>
  modelFrom({ id, apiName: "", tiers: [], window: 0, usable: 0, anthropicWire: false, interleaved: true })
