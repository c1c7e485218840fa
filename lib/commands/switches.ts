// `/dcp off`, `/dcp on` and `/dcp manual`: the switches of one session.

import { quoted } from "../common/escape.ts"
import { paragraphs, sentence } from "../common/format.ts"
import { isManual, whyPaused } from "../pruning/input.ts"
import { liveCuts } from "../pruning/release.ts"
import { bringBack, onPruned } from "./changes.ts"
import type { Command } from "./command.ts"

export const off: Command = {
  name: "off",
  summary: "stop pruning here, and bring cuts back",
  run: onPruned((view) =>
    paragraphs([
      "Pruning is off in this session until /dcp on.",
      ...bringBack(view, liveCuts(view.input), (state) => ({ ...state, off: true })),
    ]),
  ),
}

export const on: Command = {
  name: "on",
  summary: "prune this session again",
  run: onPruned(({ input, change }) => {
    const state = { ...input.state, off: false }
    change(state)
    const paused = whyPaused({ ...input, state })
    return paused
      ? `This session's switch is on, but nothing is cut. ${sentence(paused)}`
      : "Pruning is on in this session."
  }),
}

export const manual: Command = {
  name: "manual",
  takes: "[on|off]",
  summary: "compress only when you ask",
  run: onPruned(({ input, change }, { argument }) => {
    const word = argument.toLowerCase()
    if (!["", "on", "off"].includes(word)) return `/dcp manual takes on or off, not ${quoted(argument)}.`
    const wanted = word ? word === "on" : !isManual(input)
    change({ ...input.state, manual: wanted })
    if (!wanted) return "Manual mode is off in this session. The model may be reminded to compress."
    const strategies = input.settings.manualMode.automaticStrategies
      ? "The automatic strategies still run; /dcp off stops those too."
      : "The automatic strategies stop too, as your configuration says."
    return `Manual mode is on in this session. The model compresses only when you ask, as with /dcp compress. ${strategies}`
  }),
}
