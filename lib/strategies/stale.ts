// Results and arguments go stale when their lifetime is over, and reasoning once its step is no longer fresh.

import { POLICY } from "../policy.ts"
import { type Call, hasThought, replyAfter } from "../transcript/transcript.ts"
import type { Candidate, Strategy, StrategyInput } from "./strategy.ts"

/** A digest line would shorten a long error, so such a call stays and loses only its arguments. */
const hasLongError = ({ raw, facts }: Call): boolean =>
  raw.status === "failed" && raw.result.length > POLICY.digest.errorChars && facts.largeArgsTokens > 0

function findStale({ transcript, isRemoved, lifetimes }: StrategyInput): Candidate[] {
  const found: Candidate[] = []
  for (const step of transcript.replies) {
    if (hasThought(step) && !isRemoved(step.facts.thoughtRef)) {
      const cause = replyAfter(transcript, step, POLICY.freshSteps.files)
      if (cause) found.push({ step, cause })
    }
    for (const call of step.calls) {
      const cause = isRemoved(call.facts.ref) || hasLongError(call) ? undefined : lifetimes.expiry(call)
      if (cause) found.push({ step, call, cause })
    }
  }
  return found
}

export const stale: Strategy = {
  title: "Old content.",
  description:
    "Cut old results, arguments and reasoning outside the files being worked on. Most of the saving is here.",
  label: "stale",
  effect: "digest",
  find: findStale,
}
