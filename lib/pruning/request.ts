// A whole request as a state renders it: its cuts, its tidied results, and our estimate of its size.

import { promptSize } from "../billing/calibration.ts"
import { sum } from "../common/numbers.ts"
import type { Facts } from "../transcript/facts.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import type { Call } from "../transcript/transcript.ts"
import { type CallChange, type Edits, type StepChange, stepSizes } from "./edits.ts"
import type { PruneInput } from "./input.ts"
import { render } from "./render.ts"
import type { PruningState } from "./state.ts"
import { tidiedResults } from "./tidying.ts"

/** A request's edits, with our estimates of its messages as edited: each one, and all together. */
export type RenderedRequest = { edits: Edits; stepTokens: readonly number[]; tokens: number }

type RenderedCuts = { setup: string; facts: Facts[]; edits: Edits; stepTokens: number[] }

/** The last rendering of each state. A state is replaced whenever it changes, so an outdated entry is never found. */
const lastRendered = new WeakMap<PruningState, RenderedCuts>()

/** Between commits a request only gains steps that nothing has touched, so its digests are written once. */
function renderCuts(input: PruneInput): RenderedCuts {
  const { transcript, state, model, canCall, otherTools } = input
  const { steps } = transcript
  const setup = `${model.id} ${model.reasoning} ${canCall.recall && nameInForce("recall", otherTools)}`
  const facts = steps.map((step) => step.facts)
  const last = lastRendered.get(state)
  const added = steps.slice(last?.facts.length)
  const extendsLast =
    last?.setup === setup &&
    last.facts.every((known, at) => known === facts[at]) &&
    added.every(({ number }) => number > state.editedAt) &&
    !state.edited &&
    state.reminders.length === 0
  const edits = extendsLast ? last.edits : render(input)
  const stepTokens = extendsLast
    ? [...last.stepTokens, ...added.map((step) => step.facts.tokens)]
    : stepSizes(transcript, edits)
  const rendered = { setup, facts, edits, stepTokens }
  lastRendered.set(state, rendered)
  return rendered
}

export function renderRequest(input: PruneInput): RenderedRequest {
  const cut = renderCuts(input)
  const [edits, stepTokens] = [[...cut.edits], [...cut.stepTokens]]
  tidiedResults(input).forEach((tidied, index) => {
    if (!tidied) return
    const call = input.transcript.calls[index] as Call
    const { position, calls } = call.step
    const step = (edits[position] ?? { dropReasoning: false, calls: [] }) as StepChange
    const changes = [...step.calls]
    const at = calls.indexOf(call)
    changes[at] = {
      ...(changes[at] as CallChange),
      tidied: { original: call.raw.result, text: tidied.text, saved: tidied.saved },
    }
    edits[position] = { dropReasoning: step.dropReasoning, calls: changes }
    stepTokens[position] = (stepTokens[position] as number) - tidied.saved
  })
  return { edits, stepTokens, tokens: sum(stepTokens) }
}

/** The provider's count of the whole prompt, as the input's state renders it. */
export const requestSize = (input: PruneInput): number => promptSize(input.billing, renderRequest(input).tokens)
