// `/dcp restore`: puts cut and tidied content back into the context, and keeps it from being cut again until the next sweep.

import { quoted } from "../common/escape.ts"
import { paragraphs } from "../common/format.ts"
import { liveCuts } from "../pruning/release.ts"
import type { PruningState } from "../pruning/state.ts"
import { tidiedCalls } from "../pruning/tidying.ts"
import { selectionIn } from "./arguments.ts"
import { bringBack, onPruned } from "./changes.ts"
import type { Command } from "./command.ts"

export const restore: Command = {
  name: "restore",
  takes: "<ref|all>",
  summary: "bring cuts back",
  run: onPruned((view, { argument }) => {
    if (!argument) return "Name what to restore: a reference from /dcp log, such as 12 or 12-40, or all."
    let cuts = liveCuts(view.input)
    let tidied = tidiedCalls(view.input).map(({ facts }) => facts.ref)
    if (argument.toLowerCase() !== "all") {
      const { calls, refs } = selectionIn(view, argument)
      const named = new Set([...refs, ...calls.map(({ step }) => step.facts.thoughtRef)])
      cuts = cuts.filter(({ ref }) => named.has(ref))
      tidied = tidied.filter((ref) => named.has(ref))
      if (cuts.length + tidied.length === 0) return `${quoted(argument)} is not cut. /dcp pin keeps it that way.`
    }
    if (cuts.length + tidied.length === 0) return "Nothing is cut in this session."
    let kept = false
    const lines = bringBack(view, cuts, (state, released) => {
      kept = released.length + tidied.length > 0
      return asRestored(state, [...released, ...tidied])
    })
    return paragraphs([...lines, kept && RESTORED_STAYS])
  }),
}

const asRestored = (state: PruningState, refs: readonly string[]): PruningState => ({
  ...state,
  restored: [...new Set([...state.restored, ...refs])],
})

export const asDecompressed = (state: PruningState, refs: readonly string[]): PruningState => ({
  ...asRestored(state, refs),
  decompressed: [...new Set([...(state.decompressed ?? []), ...refs])],
})

/** Those of `refs` that `decompress` brought back, as opposed to `restore`. */
export function decompressedAmong({ decompressed }: PruningState, refs: readonly string[]): string[] {
  const entries = new Set(decompressed)
  return refs.filter((ref) => entries.has(ref))
}

export function withoutDecompressed(state: PruningState, refs: readonly string[]): PruningState {
  const going = new Set(decompressedAmong(state, refs))
  const stays = (ref: string): boolean => !going.has(ref)
  return { ...state, restored: state.restored.filter(stays), decompressed: state.decompressed?.filter(stays) }
}

export const withoutRestored = (state: PruningState): PruningState => ({ ...state, restored: [], decompressed: [] })

export const RESTORED_STAYS = "What is restored stays until the next /dcp sweep."
