// `/dcp log`: the recent cuts.

import { paragraphs, tokenRow } from "../common/format.ts"
import { tokensOf } from "../pruning/commit.ts"
import type { Cut } from "../pruning/state.ts"
import type { SessionView } from "../session/view.ts"
import { CUT_KINDS } from "../strategies/table.ts"
import { numberOf } from "../transcript/reference.ts"
import { callOf } from "../transcript/transcript.ts"
import { countIn, refLabel } from "./arguments.ts"
import { onPruned } from "./changes.ts"
import type { Command } from "./command.ts"

const USUALLY_SHOWN = 12
const MOST_SHOWN = 1000

type Row = { label: string; tokens: number; why: string }

type LogReport = { total: number; rows: Row[] }

const newestFirst = (a: Cut, b: Cut): number =>
  b.commit - a.commit || b.ref.localeCompare(a.ref, "en", { numeric: true })

/** Thoughts are many and small, so those of one commit share a row. */
function logReport({ input: { state, billing }, stored }: SessionView, count: number): LogReport {
  const cuts = [...state.cuts.values()].filter(({ ref }) => stored.byNumber.has(numberOf(ref))).sort(newestFirst)
  const groups = new Map<string, [Cut, ...Cut[]]>()
  for (const cut of cuts) {
    const isThought = !callOf(stored, cut.ref)
    if (isThought && cut.tokens === 0) continue
    const key = isThought ? `${cut.commit} ${cut.reason}` : cut.ref
    const group = groups.get(key)
    if (group) group.push(cut)
    else groups.set(key, [cut])
  }
  const rows = [...groups.values()].slice(0, count).map((group): Row => {
    const [{ ref, reason, by }] = group
    return {
      label: refLabel(stored, ref) + (group.length > 1 ? ` and ${group.length - 1} before it` : ""),
      tokens: billing.scale * tokensOf(group),
      why: CUT_KINDS[reason].label + (by ? `, see #${by}` : ""),
    }
  })
  return { total: groups.size, rows }
}

function logText({ total, rows }: LogReport): string {
  if (total === 0) return "Nothing is cut in this session. /dcp stats says what is waiting."
  return paragraphs(
    [
      `Cuts, newest first (${rows.length < total ? `${rows.length} of ` : ""}${total}):`,
      ...rows.map(({ label, tokens, why }) => tokenRow(tokens, `${label} (${why})`)),
    ],
    "/dcp show <ref> prints one; /dcp restore <ref> brings it back.",
  )
}

export const log: Command = {
  name: "log",
  takes: "[n]",
  summary: "the recent cuts",
  run: onPruned((view, { argument }) => logText(logReport(view, countIn(argument, MOST_SHOWN) ?? USUALLY_SHOWN))),
}
