// Mends the prices that a catalogue lists. Gateways leave some out, and put fees for storage in the place of others.

import { CLAUDE_WRITE_SHARE } from "./caching.ts"
import { isClaude } from "./families.ts"
import type { Tier } from "./model.ts"

/** Against plain input. The dearest real write is that to a cache of an hour; the cheapest real read is DeepSeek's. */
const DEAREST_WRITE = 2
const CHEAPEST_READ = 0.002

/** The tiers with a known price, cheapest first. A cache price that cannot be right becomes 0, which is unknown. */
export function plausibleTiers(listed: readonly Tier[], names: string): Tier[] {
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
