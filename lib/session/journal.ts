// Writes a request and what it decided to the debug log, and words the notice of a commit.

import { cacheStatus, recordUsage } from "../billing/billing.ts"
import { promptSize } from "../billing/calibration.ts"
import { isPriced } from "../billing/prices.ts"
import { oneLine } from "../common/escape.ts"
import { counted, formatTokens } from "../common/format.ts"
import type { Log } from "../log/log.ts"
import { tokensOf } from "../pruning/commit.ts"
import { type Edits, sentMessages } from "../pruning/edits.ts"
import type { PruneInput } from "../pruning/input.ts"
import type { PruneResult } from "../pruning/prune.ts"
import type { Cut, PruningState } from "../pruning/state.ts"
import { pruneThreshold } from "../pruning/window.ts"
import { effectOf } from "../strategies/table.ts"
import { isEmpty, type Media, type Message } from "../transcript/message.ts"
import { callOf } from "../transcript/transcript.ts"
import type { Notice } from "./host.ts"

const newCuts = (before: PruningState, after: PruningState): Cut[] =>
  before.cuts === after.cuts ? [] : [...after.cuts.values()].filter((cut) => before.cuts.get(cut.ref) !== cut)

export function logDecision(log: Log, sessionID: string, given: PruneInput, result: PruneResult): void {
  const input = { ...given, billing: recordUsage(given.billing, given) }
  const { take, why, figures: money } = result.decision
  const amount = (value: number): string => (isPriced(input.model) ? `$${value.toFixed(4)}` : value.toFixed(0))
  const batch = take.length > 0 ? take : result.waiting
  const figures = {
    session: sessionID,
    cuts: batch.length,
    tokens: tokensOf(batch),
    ...(money && { gain: amount(money.gain), rewrite: amount(money.rewrite), allowance: amount(money.allowance) }),
    cache: cacheStatus(input.billing, input),
    size: promptSize(input.billing, result.request.tokens),
    line: Math.round(pruneThreshold(input)),
  }
  const pairs = Object.entries(figures).map(([name, value]) => `${name}=${value}`)
  log.info("schedule", `${take.length > 0 ? "commit" : "wait"}: ${why} | ${pairs.join(" ")}`)
}

export function logChanges(log: Log, sessionID: string, before: PruningState, after: PruningState): void {
  for (const { ref, reason, tokens, by } of newCuts(before, after)) {
    log.info("cut", `#${ref} reason=${reason} tokens=${tokens}${by ? ` by=#${by}` : ""} session=${sessionID}`)
  }
  for (const { ref } of newCuts(after, before)) {
    if (!after.cuts.has(ref)) log.info("cut", `#${ref} is whole again session=${sessionID}`)
  }
}

const typesOf = (media: readonly Media[]): string[] | undefined =>
  media.length > 0 ? media.map(({ mime }) => mime) : undefined

/** The messages of a request as the model gets them, for a snapshot. Of an attachment it keeps only the type. */
export function snapshotMessages(messages: readonly Message[], edits: Edits): object[] {
  return sentMessages(messages, edits)
    .filter((message) => !isEmpty(message))
    .map(({ author, reasoning, text, media, calls }) => ({
      role: author === "user" ? "user" : "assistant",
      reasoning,
      text: text || undefined,
      attachments: typesOf(media),
      calls:
        calls.length > 0
          ? calls.map(({ tool, args, result, media }) => ({ tool, args, result, attachments: typesOf(media) }))
          : undefined,
    }))
}

/** Undefined where nothing was committed, or the user wants no notices. */
export function noticeOf({ settings, transcript, state: before }: PruneInput, result: PruneResult): Notice | undefined {
  const { decision, billing, state, request } = result
  const { pruneNotification: detail, pruneNotificationType: style } = settings
  if (decision.take.length === 0 || detail === "off") return undefined
  const cuts = newCuts(before, state)
  const brief = `Pruned ${formatTokens(billing.scale * tokensOf(cuts))} tokens`
  if (detail === "minimal") return { text: `${brief}.`, style }
  const summary = decision.take.find((cut) => effectOf(cut) === "summary")?.by?.raw.args.summary
  const shown = settings.compress.showCompression && typeof summary === "string" ? `\n${oneLine(summary, 2000)}` : ""
  const left = formatTokens(promptSize(billing, request.tokens))
  const calls = cuts.filter(({ ref }) => callOf(transcript, ref)).length
  const what = calls > 0 ? counted(calls, "old tool call") : "old reasoning"
  return {
    text: `${brief} from ${what}. The context is now ${left} tokens. /dcp log lists what was cut.${shown}`,
    style,
  }
}
