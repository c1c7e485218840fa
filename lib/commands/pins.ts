// `/dcp pin` and `/dcp unpin`: protections that last for one session.

import { Refusal } from "../common/errors.ts"
import { oneLine, quoted } from "../common/escape.ts"
import { counted, paragraphs } from "../common/format.ts"
import { MAX_GLOB_CHARS } from "../config/fields.ts"
import { fileMatcher } from "../config/matchers.ts"
import { liveCuts } from "../pruning/release.ts"
import type { SessionView } from "../session/view.ts"
import { areReferences, selectionIn } from "./arguments.ts"
import { bringBack, onPruned } from "./changes.ts"
import type { Command } from "./command.ts"

const MOST_PINS = 200

export const pinList = (pins: readonly string[]): string => pins.map((pin) => oneLine(pin)).join(", ")

/** The host's file picker writes `@` before a path. */
const globIn = (typed: string): string => typed.replace(/^@/, "")

/** The pins to store, and the references that they cover now. */
function pinsIn(view: SessionView, typed: string): { pins: string[]; covered: string[] } {
  if (areReferences(typed)) {
    const { refs } = selectionIn(view, typed)
    return { pins: refs, covered: refs }
  }
  if (typed.length > MAX_GLOB_CHARS) throw new Refusal(`A glob may have ${MAX_GLOB_CHARS} characters at most.`)
  const { transcript, root } = view.input
  const pins = [globIn(typed)]
  const matches = fileMatcher(pins, root)
  const calls = transcript.calls.filter(({ facts }) => facts.files.some(({ path }) => matches(path)))
  return { pins, covered: calls.map(({ facts }) => facts.ref) }
}

export const pin: Command = {
  name: "pin",
  takes: "<ref|glob>",
  summary: "never cut a call or a file",
  run: onPruned((view, { argument }) => {
    const before = view.input.state.pins
    if (!globIn(argument)) {
      const usage = "Name what to pin: a reference such as 12, or files such as src/api/**."
      return paragraphs([before.length > 0 && `Pinned: ${pinList(before)}`, usage])
    }
    const { pins: added, covered } = pinsIn(view, argument)
    const pins = [...new Set([...before, ...added])]
    if (pins.length > MOST_PINS)
      return `A session may have ${MOST_PINS} pins at most. A glob covers many calls with one.`
    const wanted = new Set(covered)
    const cuts = liveCuts(view.input).filter(({ ref }) => wanted.has(ref))
    const reach = added === covered ? "" : `, which matches ${counted(covered.length, "call")} so far`
    return paragraphs([`Pinned ${pinList(added)}${reach}.`, ...bringBack(view, cuts, (state) => ({ ...state, pins }))])
  }),
}

export const unpin: Command = {
  name: "unpin",
  takes: "[ref|glob]",
  summary: "remove a pin, or all",
  run: onPruned((view, { argument }) => {
    const { state } = view.input
    if (state.pins.length === 0) return "Nothing is pinned in this session."
    const typed = globIn(argument).toLowerCase()
    const exact = state.pins.filter((each) => ["", "all", each.toLowerCase()].includes(typed))
    const named = new Set(exact.length > 0 || !areReferences(typed) ? exact : selectionIn(view, typed).refs)
    const removed = state.pins.filter((each) => named.has(each))
    if (removed.length === 0) return `${quoted(argument)} is not pinned. Pinned: ${pinList(state.pins)}`
    view.change({ ...state, pins: state.pins.filter((each) => !named.has(each)) })
    return `Unpinned ${pinList(removed)}.`
  }),
}
