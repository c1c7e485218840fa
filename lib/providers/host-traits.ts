// What the core needs to know of how a host behaves. Each adapter supplies the values for its own version.

export type HostTraits = {
  /** Tokens of its system prompt and tools, until a reply tells. */
  promptTokens: number
  /** The size of a tool's result that it passes on without shortening it. */
  toolResult: { bytes: number; lines: number }
  compaction: {
    /**
     * Whether it compacts before a request would reach the usable window, continuing the cached prompt and keeping no
     * results. Otherwise it does so a step later, in a request of its own, and keeps the recent steps.
     */
    ahead: boolean
    /** Characters that a request of its own keeps of each result. */
    resultChars: number
    /** Tokens of a usual summary. */
    summaryTokens: number
    /** Tokens that it counts for each call's wrapping, when it measures the newest steps as JSON. */
    callTokens: number
    /**
     * What it keeps beside the summary: the newest steps whole, up to a `share` of the usable window and at most
     * `tokens`; and where `resultChars` is given, any turn but the first as text, with results of that length.
     */
    keeps: { share: number; tokens: number; resultChars?: number }
  }
}

/** The most tokens of the newest steps that a compaction keeps whole. */
export const keptWhole = ({ compaction: { keeps } }: HostTraits, usable: number): number =>
  Math.min(keeps.tokens, keeps.share * usable)

/** A compaction that left more of the usable window filled than this would be of no use. */
const MOST_LEFT = 0.9

/** About how large the first prompt after a compaction is, where `overhead` of it is the system prompt and tools. */
export const promptAfterCompaction = (host: HostTraits, usable: number, overhead: number): number =>
  Math.min(MOST_LEFT * usable, overhead + host.compaction.summaryTokens + keptWhole(host, usable))
