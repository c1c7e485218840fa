// The two runs side by side, as the scripted provider measured them.

import { type Recorded, totals } from "../harness/provider/traffic.ts"
import { formatDollars, formatTokens } from "../lib/common/format.ts"

type Row = [label: string, measure: (requests: Recorded[]) => number, format?: (value: number) => string]

const ROWS: Row[] = [
  ["Requests", (requests) => requests.length],
  ["Cache rewrites", (requests) => totals(requests).rewrites],
  ["Largest context", (requests) => Math.max(...requests.map(({ tokens }) => tokens)), formatTokens],
  ["Last context", (requests) => requests.at(-1)?.tokens ?? 0, formatTokens],
  ["Tokens sent", (requests) => totals(requests).tokens, formatTokens],
  ["Cost", (requests) => totals(requests).dollars, formatDollars],
]

const PERCENT = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero" })

export function table(plain: Recorded[], pruned: Recorded[]): string {
  const rows = ROWS.map(([label, measure, format]) => {
    const [before, after] = [measure(plain), measure(pruned)]
    return [label, ...[before, after].map(format ?? String), format ? PERCENT.format(after / before - 1) : ""]
  })
  return [["", "No plugin", "Secateur", "Change"], ...rows]
    .map((cells) =>
      cells
        .map((cell, at) => (at === 0 ? cell.padEnd(16) : cell.padStart(11)))
        .join("")
        .trimEnd(),
    )
    .join("\n")
}
