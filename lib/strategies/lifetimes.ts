// How long each call's content stays in use, counted in steps of the model.
//
// 1. Keeping something costs in proportion to its size, while the chance of needing it again grows far less. So a
//    lifetime falls with the square root of the size, from a base that depends on what the content is.
// 2. All calls on one file share a lifetime, which starts again whenever the model uses the file.
// 3. Files that were read in one exploration and not changed yet are waiting, not finished. Their lifetime starts when
//    the exploration ends or the user answers it, and again each time that the model turns to changing one of them.
// 4. What the user, the todos or the plan mention stays longer, counted from the mention. Finished files that the
//    user's next message does not mention go sooner.
// 5. What the model had to fetch again stays far longer, and for a while so does everything else.

import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import type { ProjectFile } from "../transcript/file.ts"
import {
  type Call,
  changesFiles,
  isPrompt,
  lastPrompt,
  replyAfter,
  type Step,
  type Transcript,
} from "../transcript/transcript.ts"
import { findFocus, mentionOf } from "./focus.ts"

export type Lifetimes = {
  /** The step from which a call's content is no longer in use. Undefined while it is. */
  expiry(call: Call): Step | undefined
  /** The expiry of a view of a file that `by` has replaced with other text. Later use of the file does not renew it. */
  expiryOnceReplaced(call: Call, by: Call): Step | undefined
  /** Steps since the model last used the call's file, or made the call. */
  idleSteps(call: Call): number
  /** Whether the call fetched again what was cut, or belongs to a file for which one did. */
  wasRefetched(call: Call): boolean
}

export type LifetimeInput = {
  transcript: Transcript
  isRemoved(ref: string): boolean
  refetches: readonly Call[]
  /** A factor on every lifetime. */
  patience: number
  /** Estimated tokens of conversation that fit the window. */
  room: number
}

/** Reads with no change of a file between them, and no long gap. */
type Exploration = {
  /** Its steps that read a file, and the tokens that those brought. */
  steps: Step[]
  tokens: number
  /** Its last read or, later, the user's next message or the last step that began to change one of its files. */
  lastActive: Step
}

/** The exploration that a read was part of, and the place of its step there. */
type Waiting = { exploration: Exploration; place: number }

type FileUse = {
  file: ProjectFile
  last: Step
  /** Its calls that are still in the request, and their tokens. */
  calls: Call[]
  tokens: number
  changed: boolean
  refetches: number
  /** Present where the last use was a read. */
  waiting?: Waiting
}

const filesShown = ({ facts }: Call): readonly ProjectFile[] =>
  facts.kind === "list" || facts.kind === "other" ? [] : facts.files

const later = (a: Step, b: Step): Step => (b.position > a.position ? b : a)

function trackFiles({ transcript, isRemoved }: LifetimeInput, refetched: ReadonlySet<Call>): Map<string, FileUse> {
  const uses = new Map<string, FileUse>()
  let exploration: Exploration | undefined

  function explore(call: Call): Waiting {
    const { step, facts } = call
    if (!exploration || exploration.lastActive.age - step.age > POLICY.exploration.gapSteps) {
      exploration = { steps: [], tokens: 0, lastActive: step }
    }
    if (exploration.steps.at(-1) !== step) exploration.steps.push(step)
    exploration.lastActive = step
    exploration.tokens += facts.tokens
    return { exploration, place: exploration.steps.length - 1 }
  }

  function track(call: Call, files: readonly ProjectFile[]): void {
    const changes = changesFiles(call)
    if (changes) exploration = undefined
    const waiting = changes ? undefined : explore(call)
    for (const file of files) {
      const use = uses.get(file.id) ?? { file, last: call.step, calls: [], tokens: 0, changed: false, refetches: 0 }
      if (changes && use.waiting) use.waiting.exploration.lastActive = call.step
      use.last = call.step
      use.waiting = waiting
      use.changed ||= changes
      if (refetched.has(call)) use.refetches++
      if (!isRemoved(call.facts.ref)) {
        use.calls.push(call)
        use.tokens += call.facts.tokens / files.length
      }
      uses.set(file.id, use)
    }
  }

  for (const step of transcript.steps) {
    if (exploration && isPrompt(step) && exploration.lastActive.message.author === "model") {
      if (exploration.lastActive.age - step.age <= POLICY.exploration.answerSteps) exploration.lastActive = step
    }
    for (const call of step.calls) {
      const files = filesShown(call)
      if (files.length > 0) track(call, files)
    }
  }
  return uses
}

/** Whether the model is going through files one by one: they are too many, or too large, to be needed all at once. */
const isSurvey = ({ steps, tokens }: Exploration, room: number): boolean =>
  steps.length > POLICY.exploration.endlessSteps ||
  tokens > room * (steps.length > POLICY.exploration.longSteps ? POLICY.exploration.longShare : 1)

type StepRange = { usual: number; least: number; most: number }

/** The lifetime of content of this size: `usual` for a thousand tokens, and shorter the larger it is. */
const stepsFor = ({ usual, least, most }: StepRange, tokens: number): number =>
  Math.max(least, Math.min(most, usual * Math.sqrt(1000 / tokens)))

function rangeOf({ file, changed }: FileUse): StepRange {
  if (file.role === "generated" || file.role === "reference") return POLICY.lifetime[file.role]
  return POLICY.lifetime[changed ? "changedFile" : "readFile"]
}

export function createLifetimes(input: LifetimeInput): Lifetimes {
  const { transcript, refetches, room } = input
  const { refetch, mention } = POLICY
  const refetched = new Set(refetches)
  const uses = trackFiles(input, refetched)
  const prompt = lastPrompt(transcript)
  const focuses = findFocus(transcript)
  const caution = sum(refetches.map(({ step }) => refetch.caution * 0.5 ** (step.age / refetch.halfLifeSteps)))
  const patience = input.patience * (1 + caution)

  // A `patience` below 1 shortens a lifetime, but never to less than the fresh steps.
  const after = (start: Step, steps: number): Step | undefined =>
    replyAfter(transcript, start, Math.round(Math.max(patience * steps, Math.min(steps, POLICY.freshSteps.files))))

  /** The last of several expiries, where all have come. */
  const lastOf = (expiries: readonly (Step | undefined)[]): Step | undefined =>
    expiries.includes(undefined) ? undefined : (expiries as Step[]).reduce(later)

  /** The expiry of a file that nothing mentions. */
  function usualExpiry(use: FileUse): Step | undefined {
    const { last, waiting } = use
    const range = rangeOf(use)
    const steps = stepsFor(range, use.tokens)
    if (use.refetches > 0) return after(last, Math.max(steps, refetch.steps * use.refetches))
    if (waiting && use.file.role !== "generated" && !isSurvey(waiting.exploration, room))
      return waitingExpiry(use, waiting, steps)
    const movedOn = prompt && prompt.position > last.position && use.file.role !== "reference"
    const shortened = Math.max(range.least, POLICY.movedOnShare * steps)
    return after(last, steps) ?? (movedOn ? lastOf([prompt, after(last, shortened)]) : undefined)
  }

  function waitingExpiry({ last }: FileUse, { exploration, place }: Waiting, steps: number): Step | undefined {
    const { longSteps, waitShare, leastWaitSteps, stepsPerRead } = POLICY.exploration
    const reads = exploration.steps.length
    const [start, wait] =
      reads > longSteps ? [last, steps] : [exploration.lastActive, Math.max(steps, leastWaitSteps, waitShare * reads)]
    // The files go oldest first, and slowly enough that reading all of them again would add only half the steps.
    const turn = replyAfter(transcript, exploration.steps[0] as Step, stepsPerRead * (place + 1))
    return lastOf([after(start, wait), turn])
  }

  function fileExpiry(use: FileUse): Step | undefined {
    const unmentioned = usualExpiry(use)
    if (!unmentioned || use.file.role === "generated") return unmentioned
    const mentioned = focuses.flatMap((focus) => {
      const how = mentionOf(focus, use.file, use.calls)
      return how ? [after(later(focus.step, use.last), mention[how])] : []
    })
    return lastOf([unmentioned, ...mentioned])
  }

  const fileExpiries = new Map<string, Step | undefined>()
  const useOf = ({ id }: ProjectFile): FileUse => uses.get(id) as FileUse

  function expiry(call: Call): Step | undefined {
    const files = filesShown(call)
    for (const file of files) if (!fileExpiries.has(file.id)) fileExpiries.set(file.id, fileExpiry(useOf(file)))
    if (files.length > 0) return lastOf(files.map(({ id }) => fileExpiries.get(id)))
    const { kind, tokens } = call.facts
    const range = POLICY.lifetime[kind === "list" ? "search" : kind === "shell" ? "command" : "other"]
    return after(call.step, refetched.has(call) ? refetch.steps : stepsFor(range, tokens))
  }

  return {
    expiry,
    expiryOnceReplaced: (call, by) => after(by.step, stepsFor(POLICY.lifetime.changedFile, call.facts.tokens)),
    idleSteps: (call) => Math.min(call.step.age, ...filesShown(call).map((file) => useOf(file).last.age)),
    wasRefetched: (call) => refetched.has(call) || filesShown(call).some((file) => useOf(file).refetches > 0),
  }
}
