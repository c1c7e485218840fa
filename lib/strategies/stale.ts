// Old results, arguments and reasoning go stale, unless they belong to a file that is being worked on.

import { POLICY } from "../policy.ts"
import {
  type Call,
  changesFiles,
  hasThought,
  lastPrompt,
  replyAfter,
  type Step,
  type Transcript,
} from "../transcript/transcript.ts"
import type { Candidate, Strategy, StrategyInput } from "./strategy.ts"

type FileUse = { last: Step; tokens: number; changed: boolean }

/** A digest line would shorten a long error, so such a call stays and loses only its arguments. */
const hasLongError = ({ raw, facts }: Call): boolean =>
  raw.status === "failed" && raw.result.length > POLICY.digest.errorChars && facts.largeArgsTokens > 0

const showsFiles = ({ facts }: Call): boolean => facts.kind !== "list" && facts.kind !== "other"

function fileUses({ calls }: Transcript, isRemoved: StrategyInput["isRemoved"]): Map<string, FileUse> {
  const uses = new Map<string, FileUse>()
  for (const call of calls) {
    const { files, ref, tokens } = call.facts
    for (const { id } of showsFiles(call) ? files : []) {
      const use = uses.get(id) ?? { last: call.step, tokens: 0, changed: false }
      use.last = call.step
      use.changed ||= changesFiles(call)
      if (!isRemoved(ref)) use.tokens += tokens / files.length
      uses.set(id, use)
    }
  }
  return uses
}

function findStale({ transcript, isRemoved, patience }: StrategyInput): Candidate[] {
  const uses = fileUses(transcript, isRemoved)
  const asked = lastPrompt(transcript)

  /** The step from which a file is no longer being worked on. */
  const leftAt = ({ last, tokens, changed }: FileUse): Step | undefined => {
    // Keeping a file costs in proportion to its size, while the chance that it is needed again grows far less.
    const steps = POLICY.stale.fileSteps[changed ? "changed" : "read"] * Math.sqrt(1000 / tokens)
    const after = (share: number): Step | undefined =>
      replyAfter(
        transcript,
        last,
        Math.round(patience * Math.max(POLICY.freshSteps, Math.min(POLICY.stale.mostFileSteps, share * steps))),
      )
    const sooner = asked && asked.position > last.position ? after(POLICY.stale.afterUserMessage) : undefined
    return after(1) ?? (sooner && asked && later(sooner, asked))
  }

  const staleAt = (call: Call, aged: Step): Step | undefined => {
    let cause = aged
    for (const { id } of showsFiles(call) ? call.facts.files : []) {
      const left = leftAt(uses.get(id) as FileUse)
      if (!left) return undefined
      cause = later(cause, left)
    }
    return cause
  }

  const found: Candidate[] = []
  for (const step of transcript.replies) {
    const aged = replyAfter(transcript, step, POLICY.freshSteps)
    if (!aged) break
    if (hasThought(step) && !isRemoved(step.facts.thoughtRef)) found.push({ step, cause: aged })
    for (const call of step.calls) {
      const cause = isRemoved(call.facts.ref) || hasLongError(call) ? undefined : staleAt(call, aged)
      if (cause) found.push({ step, call, cause })
    }
  }
  return found
}

const later = (a: Step, b: Step): Step => (b.position > a.position ? b : a)

export const stale: Strategy = {
  title: "Old content.",
  description:
    "Cut old results, arguments and reasoning outside the files being worked on. Most of the saving is here.",
  label: "stale",
  effect: "digest",
  find: findStale,
}
