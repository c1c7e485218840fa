// Makes a `Model` from what a host lists of it. Gateways leave some prices out and put fees for storage in the place of
// others, so those are mended. A model with no price runs on the user's own hardware, or a subscription pays for it.

import { CLAUDE_WRITE_SHARE, LOCAL_CACHE_LIFETIME } from "./caching.ts"
import { cacheKindOf, cacheTermsOf, isClaude, isProprietary, reasoningOf } from "./families.ts"
import { type Model, providerOf, type Tier, usablePartOf } from "./model.ts"

export type ModelListing = Pick<Model, "id" | "tiers" | "window" | "usable"> & {
  /** Whether the host's automatic compaction is on. */
  autoCompaction?: boolean
  /** Where its requests go, if the host says. */
  baseURL?: string
  /** The name that the provider's API knows it by. */
  apiName: string
  /** The name shown to the user, which often gives the version behind an alias. */
  title?: string
  /** Milliseconds for which the host asks the provider to keep the cache, if the user has set that. */
  keepsCacheFor?: number
  /** Whether it is reached through Anthropic's wire format. */
  anthropicWire: boolean
  /** Whether the host sends reasoning back in a field of each message, which such models then insist on. */
  interleaved: boolean
}

export function modelFrom(listing: ModelListing): Model {
  const { id, apiName, title = "", window, autoCompaction = true, baseURL, keepsCacheFor } = listing
  const names = [apiName, id.slice(id.indexOf("/") + 1), title.replaceAll(" ", "-")].join(" ").toLowerCase()
  const tiers = plausibleTiers(listing.tiers, names)
  const local = tiers.length === 0 && isLocal(providerOf(id), names, baseURL)
  const chargesWrites = tiers.some((tier) => tier.cacheWrite > tier.input)
  // Some listings allow more input than the window holds, and then the host would compact too late.
  const overshoots = listing.usable > window && window > 0
  return {
    id,
    tiers,
    window,
    usable: overshoots ? usablePartOf(window) : Math.max(0, listing.usable),
    hostCompacts: autoCompaction && listing.usable > 0 && !overshoots,
    local,
    cache: local ? "prefix" : cacheKindOf(names, listing.anthropicWire, chargesWrites),
    ...(local ? { cacheLifetime: LOCAL_CACHE_LIFETIME } : cacheTermsOf(names)),
    ...(keepsCacheFor ? { cacheLifetime: keepsCacheFor } : {}),
    reasoning: reasoningOf(names, listing.interleaved),
  }
}

/** A model that the host does not list. */
export const unlistedModel = (id: string): Model =>
  modelFrom({ id, apiName: "", tiers: [], window: 0, usable: 0, anthropicWire: false, interleaved: true })

/** Against plain input. The dearest real write is that to a cache of an hour; the cheapest real read is DeepSeek's. */
const DEAREST_WRITE = 2
const CHEAPEST_READ = 0.002

/** The tiers with a known price, cheapest first. A cache price that cannot be right becomes 0, which is unknown. */
function plausibleTiers(listed: readonly Tier[], names: string): Tier[] {
  const tiers = listed.filter((tier) => tier.input > 0).sort((a, b) => a.above - b.above)
  const [base] = tiers
  if (!base) return []
  return tiers.map((tier) => {
    const { input } = tier
    // A higher tier often lists no cache prices, which then rise with that of input.
    const read = tier.cacheRead || (base.cacheRead / base.input) * input
    const write = tier.cacheWrite || (base.cacheWrite / base.input) * input
    const usualWrite = isClaude(names) && read > 0 ? CLAUDE_WRITE_SHARE * input : 0
    // What is listed for Gemini is the hourly rent of an explicit cache, which the host does not use.
    const isWritePrice = write >= input && write <= DEAREST_WRITE * input && !names.includes("gemini")
    return {
      ...tier,
      cacheRead: read < CHEAPEST_READ * input ? 0 : Math.min(read, input),
      cacheWrite: isWritePrice ? write : usualWrite,
    }
  })
}

const LOCAL_PROVIDER = /ollama|lm-?studio|llama[-._]?(?:cpp|swap|server|file)|vllm|sglang|mlx|kobold|localai|^local$/

const PRIVATE_IPV4 =
  /^(?:0|10|127|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.[\d.]+$/
const PRIVATE_IPV6 = /^\[(?:::1?\]|f[cd][\da-f]{2}:|fe80:)/
/** A name with no dot, such as `localhost`, or one in a domain that is kept for private networks. */
const PRIVATE_NAME = /^[\w-]+$|\.(?:local|localhost|lan|internal|home\.arpa|ts\.net)$/

/** `names` are the model's, in lower case. An address decides where there is one, and otherwise the provider's name. */
function isLocal(provider: string, names: string, baseURL = ""): boolean {
  // For these, and for the models that Ollama hosts, a local address is only a proxy.
  if (isProprietary(names) || /[:-]cloud\b/.test(names)) return false
  if (!URL.canParse(baseURL)) return LOCAL_PROVIDER.test(provider.toLowerCase()) && !/cloud/i.test(provider)
  const { hostname } = new URL(baseURL)
  return [PRIVATE_IPV4, PRIVATE_IPV6, PRIVATE_NAME].some((pattern) => pattern.test(hostname))
}
