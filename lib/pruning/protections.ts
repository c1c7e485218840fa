// Vetoes: what may not be cut, whatever is proposed.

import { fileMatcher, globMatcher, type Matcher } from "../config/matchers.ts"
import type { Settings } from "../config/schema.ts"
import { refOf } from "../strategies/strategy.ts"
import { effectOf, type Proposal, type Reason } from "../strategies/table.ts"
import { isWholeFile } from "../transcript/file-text.ts"
import { type Call, hasThought, isCompression, newestTodo, type Transcript } from "../transcript/transcript.ts"
import type { PruneInput } from "./input.ts"

const NO_MATCH: Matcher = () => false
const compiled = new WeakMap<readonly string[], Matcher>()

function matcher(patterns: readonly string[], compile: (patterns: readonly string[]) => Matcher): Matcher {
  if (patterns.length === 0) return NO_MATCH
  const known = compiled.get(patterns) ?? compile(patterns)
  compiled.set(patterns, known)
  return known
}

function toolsSparedFrom(reason: Reason, { strategies, commands, compress }: Settings): readonly string[] {
  if (reason === "sweep") return commands.protectedTools
  if (reason === "compress" || reason === "discard") return compress.protectedTools
  return strategies[reason === "window" || reason === "media" ? "stale" : reason].protectedTools
}

/** Says why the configuration protects a call from a cut for this reason, if it does. */
export function createProtection({ settings, root }: PruneInput): (call: Call, reason: Reason) => string | undefined {
  const protectedTool = matcher(settings.protectedTools, globMatcher)
  const protectedFile = matcher(settings.protectedFilePatterns, (patterns) => fileMatcher(patterns, root))
  return ({ facts }, reason) => {
    const spared = matcher(toolsSparedFrom(reason, settings), globMatcher)
    if (facts.names.some((name) => protectedTool(name) || spared(name))) return "its tool is protected"
    return facts.files.some(({ path }) => protectedFile(path)) ? "its file is protected" : undefined
  }
}

/**
 * The calls that make up the one copy that stays of each instruction file, and of the plan that was used last: the
 * newest that shows it whole, and all that follow. A command that prints a file may show only a part of it.
 */
function guidingCalls({ calls }: Transcript): Set<Call> {
  const kept = new Set<Call>()
  const shownWhole = new Set<string>()
  let plan: string | undefined
  for (let at = calls.length - 1; at >= 0; at--) {
    const call = calls[at] as Call
    const { kind, files, lines } = call.facts
    if (kind === "list" || call.raw.status !== "done" || call.raw.cleared) continue
    for (const { id, role } of files) {
      if (role === "plan") plan ??= id
      if ((role !== "instructions" && id !== plan) || shownWhole.has(id)) continue
      kept.add(call)
      if (kind === "write" || isWholeFile(lines)) shownWhole.add(id)
    }
  }
  return kept
}

/** Says why a proposal may not be cut, or undefined where it may. */
export type Veto = (proposal: Pick<Proposal, "step" | "call" | "reason">) => string | undefined

export function createVeto(input: PruneInput): Veto {
  const { transcript, state, settings, root, canCall } = input
  const protection = createProtection(input)
  const pinnedFile = matcher(state.pins, (patterns) => fileMatcher(patterns, root))
  const pinned = new Set(state.pins)
  const restored = new Set(state.restored)
  const todo = newestTodo(transcript)
  const guiding = guidingCalls(transcript)
  const recentSteps = settings.turnProtection.enabled ? settings.turnProtection.turns : 0

  const callVeto = (call: Call, reason: Reason): string | undefined => {
    const { raw, facts, step } = call
    if (step.age === 0 || raw.status === "running") return "the model has not seen it yet"
    if (facts.kind === "keep" || raw.carriesInstructions) return "it holds instructions, a report or the user's words"
    if (isCompression(call) && reason !== "compress") return "it is a summary"
    if (call === todo) return "it is the newest todo list"
    const configured = protection(call, reason)
    if (configured) return configured
    if (facts.files.some(({ path }) => pinnedFile(path))) return "its file is pinned"
    if (effectOf({ reason }) === "pointer") return undefined
    if (guiding.has(call)) return "it holds instructions or the plan"
    if (facts.lasting === "memory") return "it comes from a memory tool"
    return canCall.recall || canBeReadAgain(call) ? undefined : "this agent could not recall it"
  }

  return ({ step, call, reason }) => {
    const ref = refOf({ step, call })
    if (pinned.has(ref)) return "it is pinned"
    if (restored.has(ref)) return "the user restored it"
    if (step.age < recentSteps) return "turnProtection spares it"
    if (step.message.author !== "model") return "the model did not make it"
    if (call) return callVeto(call, reason)
    if (step.age === 0) return "it is the newest step"
    if (!hasThought(step)) return "there is nothing to cut"
    return canCall.recall ? undefined : "this agent could not recall it"
  }
}

/** Whether the user wants a call's result sent exactly as it is stored. Undefined where nothing asks for that. */
export function createTidyVeto({ state, settings, root }: PruneInput): ((call: Call) => boolean) | undefined {
  const wishes = [settings.protectedTools, settings.protectedFilePatterns, state.pins, state.restored]
  if (wishes.every((list) => list.length === 0)) return undefined
  const protectedTool = matcher(settings.protectedTools, globMatcher)
  const files = [settings.protectedFilePatterns, state.pins].map((globs) =>
    matcher(globs, (all) => fileMatcher(all, root)),
  )
  const refs = new Set([...state.pins, ...state.restored])
  return ({ facts }) =>
    refs.has(facts.ref) ||
    facts.names.some(protectedTool) ||
    facts.files.some(({ path }) => files.some((matches) => matches(path)))
}

/** Whether the model could get it back from the project's files. */
export const canBeReadAgain = ({ facts, raw }: Call): boolean =>
  raw.status === "done" && ["read", "write", "edit", "list"].includes(facts.kind)
