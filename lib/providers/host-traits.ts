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
    /** Its prompt, the summary and the recent steps together: as a share of the usable window, and at most. */
    leaves: { share: number; tokens: number }
  }
}
