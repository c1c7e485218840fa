// Facts about each version of OpenCode that the core's estimates depend on.

import type { HostTraits } from "../providers/host-traits.ts"

export const OPENCODE_1: HostTraits = {
  promptTokens: 9000,
  // OpenCode shortens a result at 51,200 bytes or 2,000 lines. This leaves room for a heading.
  toolResult: { bytes: 40_000, lines: 1800 },
  compaction: {
    ahead: false,
    resultChars: 2000,
    summaryTokens: 1000,
    callTokens: 50,
    keeps: { share: 0.25, tokens: 15_000 },
  },
}

export const OPENCODE_2: HostTraits = {
  ...OPENCODE_1,
  compaction: { ...OPENCODE_1.compaction, ahead: true, keeps: { share: 0, tokens: 0, resultChars: 1250 } },
}
