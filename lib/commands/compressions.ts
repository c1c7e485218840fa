// `/dcp compress`, `/dcp decompress` and `/dcp recompress`: the model's summaries, under the user's control.

import { oneLine } from "../common/escape.ts"
import { counted, paragraphs } from "../common/format.ts"
import { compressionProposals, readCompression } from "../pruning/compression.ts"
import { liveCuts } from "../pruning/release.ts"
import { prunableCalls } from "../pruning/reminders.ts"
import type { Cut } from "../pruning/state.ts"
import type { SessionView } from "../session/view.ts"
import { prunableList } from "../tools/compress.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import { type Call, isCompression } from "../transcript/transcript.ts"
import { countIn } from "./arguments.ts"
import { bringBack, cutNow, onPruned, refuseIfPaused } from "./changes.ts"
import type { Command } from "./command.ts"
import { asDecompressed, decompressedAmong, RESTORED_STAYS, withoutDecompressed } from "./restore.ts"

const SUMMARY_CHARS = 40

export const compress: Command = {
  name: "compress",
  takes: "[focus]",
  summary: "ask the model to summarise",
  run: onPruned(({ input, keepNumbers }, { argument }) => {
    refuseIfPaused(input)
    if (!input.canCall.compress) return "The compress tool is denied to this agent. /dcp sweep cuts without it."
    if (prunableCalls(input).length === 0)
      return "There are no tool calls to compress, apart from cut, protected and restored ones."
    keepNumbers()
    const prompt = paragraphs(
      `Call the ${nameInForce("compress", input.otherTools)} tool on the work that is finished, with a summary that keeps all that is still needed. Then stop.`,
      argument && `Focus: ${argument}`,
      prunableList(input),
    )
    return { kind: "prompt", prompt }
  }),
}

/** One compress call. They are numbered over the stored history, so that a compaction changes no number. */
type NumberedCompression = { number: number; by: Call; calls: Call[]; summary: string; cuts: Cut[] }

function compressionsOf({ input, stored }: SessionView): NumberedCompression[] {
  const order = stored.calls.filter(isCompression).map(({ facts }) => facts.ref)
  const live = liveCuts(input).filter(({ reason }) => reason === "compress" || reason === "discard")
  return input.transcript.calls
    .filter(isCompression)
    .map((by) => ({
      ...readCompression(input.transcript, by.raw.args),
      number: order.indexOf(by.facts.ref) + 1,
      by,
      cuts: live.filter((cut) => cut.by === by.facts.ref),
    }))
    .filter(({ calls, cuts }) => calls.length + cuts.length > 0)
}

const compressionLine = ({ number, calls, summary }: NumberedCompression): string =>
  `${number}. ${counted(calls.length, "call")}: ${summary ? oneLine(summary.replace(/\s+/g, " "), SUMMARY_CHARS) : "dropped"}`

/** The one that the argument names, or else a list of those that it could. */
function choose(among: readonly NumberedCompression[], argument: string, verb: string): NumberedCompression | string {
  const number = countIn(argument)
  if (among.length === 0) return `There is nothing to ${verb} in this session.`
  return (
    among.find((each) => each.number === number) ??
    paragraphs([
      number !== undefined && `There is no compression ${number} to ${verb}.`,
      `/dcp ${verb} <n> takes one of these:`,
      ...among.map(compressionLine),
    ])
  )
}

export const decompress: Command = {
  name: "decompress",
  takes: "[n]",
  summary: "undo a compression",
  run: onPruned((view, { argument }) => {
    const inForce = compressionsOf(view).filter(({ cuts }) => cuts.length > 0)
    const chosen = choose(inForce, argument, "decompress")
    return typeof chosen === "string" ? chosen : paragraphs(bringBack(view, chosen.cuts, asDecompressed))
  }),
}

const refsOf = ({ calls }: NumberedCompression): string[] =>
  calls.flatMap(({ facts, step }) => [facts.ref, step.facts.thoughtRef])

export const recompress: Command = {
  name: "recompress",
  takes: "[n]",
  summary: "apply it again",
  run: onPruned((view, { argument }) => {
    const { state } = view.input
    const undone = compressionsOf(view).filter(
      (each) => each.cuts.length === 0 || decompressedAmong(state, refsOf(each)).length > 0,
    )
    const chosen = choose(undone, argument, "recompress")
    if (typeof chosen === "string") return chosen
    refuseIfPaused(view.input)
    const input = { ...view.input, state: withoutDecompressed(state, refsOf(chosen)) }
    const proposals = compressionProposals(input, { ...chosen, unknown: [] }, chosen.by)
    const restored = new Set(input.state.restored)
    return paragraphs([
      cutNow(view, input, proposals) ?? "Nothing was cut: those calls are protected, restored or cut already.",
      chosen.calls.some(({ facts }) => restored.has(facts.ref)) && RESTORED_STAYS,
    ])
  }),
}
