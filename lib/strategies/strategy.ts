// What a strategy is: a pure function from a transcript to things that could be cut, with a description of itself.
// A strategy ignores protections and prices. Those are applied afterwards, alike for all of them.

import { POLICY } from "../policy.ts"
import type { Call, Step, Transcript } from "../transcript/transcript.ts"
import type { Lifetimes } from "./lifetimes.ts"

/**
 * What a cut does to its call.
 * - `digest`: the call gives way to a line that names it and quotes a little of it.
 * - `pointer`: it gives way to a line that points to `by`, a later call that shows the same thing.
 * - `drop`: it gives way to a line that only names it.
 * - `summary`: it gives way to the model's summary in `by`, and shares one line with its neighbours.
 * - `arguments`: the call and its result stay, and only its large arguments go.
 */
export type Effect = "digest" | "pointer" | "drop" | "summary" | "arguments"

export type CutKind = {
  effect: Effect
  /** The reason as `/dcp log` and `/dcp stats` give it. */
  label: string
  /** For a pointer, the words before the later call's reference. */
  relation?: string
}

export type StrategyInput = {
  transcript: Transcript
  /** The calls whose content is still in the request, in order. In a long session they are few. */
  visible: readonly Call[]
  /** Whether a call or a thought is gone already. */
  isRemoved(ref: string): boolean
  /** How long each call's content stays in use. */
  lifetimes: Lifetimes
  /** The user's `strategies` settings, as far as they go beyond `enabled` and `protectedTools`. */
  options: { purgeErrors: { turns: number } }
}

export type Candidate = {
  step: Step
  /** Absent where the step's thought is meant: its reasoning and passing remark. */
  call?: Call
  /** The step that made it cuttable. Its wait runs from there, and undoing that step undoes the cut. */
  cause: Step
  /** The later call that shows the same thing, or summarises it. */
  by?: Call
}

export type Strategy = CutKind & {
  /** What the strategy is about and what it does, for the reference page of the settings. */
  title: string
  description: string
  find(input: StrategyInput): Candidate[]
}

export const refOf = ({ step, call }: Pick<Candidate, "step" | "call">): string =>
  call?.facts.ref ?? step.facts.thoughtRef

/** Whether a call is worth cutting by itself. Otherwise its marker would say less and save nothing. */
export const outweighsMarker = ({ facts }: Call): boolean =>
  facts.resultTokens + facts.largeArgsTokens > POLICY.digest.markerTokens
