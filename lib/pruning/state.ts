// Everything, besides the history, that decides what a session's requests look like: its cuts, reminders and switches.
// A cut points into the history, and holds none of its text.

import { z } from "zod"
import type { RequestFacts } from "../billing/billing.ts"
import type { Model } from "../providers/model.ts"
import { effectOf, REASONS, removesCall } from "../strategies/table.ts"
import { newestNumber, type Step } from "../transcript/transcript.ts"

const excerptsSchema = z.object({
  /** The offsets at which the quoted lines start. */
  at: z.array(z.number()),
  /** Their numbers in a file that had not been changed since. */
  numbers: z.array(z.number()).optional(),
  /** How many more lines of the same kind did not fit. */
  more: z.number().optional(),
})

export type Excerpts = z.infer<typeof excerptsSchema>

const cutSchema = z.object({
  /** A call such as `12b`, or a step's thought such as `12.thought`. */
  ref: z.string(),
  reason: z.enum(REASONS),
  /** The number of the message that made it cuttable. */
  cause: z.number(),
  /** The later call that shows the same thing, or summarises it. */
  by: z.string().optional(),
  /** Estimated tokens that it takes out of each request. */
  tokens: z.number(),
  /** The commit that made it, counted from 1. */
  commit: z.number(),
  /** The number of the newest message at that commit. */
  madeAt: z.number().optional(),
  /** The lines that its marker quotes. */
  excerpts: excerptsSchema.optional(),
  /** So old that it shares one line of a digest with its neighbours. */
  merged: z.boolean().optional(),
  /** Set on a thought whose reasoning is dropped even where the rest of its step is still sent. */
  alone: z.boolean().optional(),
  /** Set where it was made while its step was among the newest. Its digest is then never appended to another result. */
  early: z.boolean().optional(),
})

export type Cut = z.infer<typeof cutSchema>

/** By reference. */
export type Cuts = ReadonlyMap<string, Cut>

export const isSummarised = (cut: Cut | undefined): boolean => cut !== undefined && effectOf(cut) === "summary"

export const hasOwnLine = (cut: Cut | undefined): boolean => removesCall(cut) && !cut?.merged && !isSummarised(cut)

/** The state with digests that quote nothing. A cut that had no excerpts stays the same object. */
export function withoutExcerpts(state: PruningState): PruningState {
  const cuts = new Map(state.cuts)
  for (const { excerpts, ...cut } of state.cuts.values()) if (excerpts) cuts.set(cut.ref, cut)
  return { ...state, cuts, remarks: [], notes: [] }
}

const reminderSchema = z.object({
  /** The call whose result it follows. */
  ref: z.string(),
  /** The calls that it lists. */
  lists: z.array(z.string()),
})

export const pruningStateSchema = z.object({
  cuts: z.array(cutSchema).transform((cuts): Cuts => new Map(cuts.map((cut) => [cut.ref, cut]))),
  commits: z.number(),
  /** Numbers of the messages at which a digest starts anew, so that those before them could stay as they were. */
  digestStarts: z.array(z.number()),
  /** Numbers of the steps whose remark a digest quotes, and of those whose reasoning it quotes as a note. */
  remarks: z.array(z.number()).default([]),
  notes: z.array(z.number()).default([]),
  reminders: z.array(reminderSchema),
  /** Whether the cuts have changed since the last request. */
  edited: z.boolean(),
  /** The newest message's number at the last request that followed a change. */
  editedAt: z.number(),
  /** Bound reasoning up to `editedAt` is void, except in these ranges of messages, before which nothing has changed. */
  intact: z.array(z.tuple([z.number(), z.number()])).default([]),
  /** What `editedAt` was at the last request to a model that binds its reasoning. */
  voidedAt: z.number().optional(),
  /** References that the user brought back. They stay until the next sweep. */
  restored: z.array(z.string()),
  /** Those of them that `decompress` brought back, which `recompress` may cut again. */
  decompressed: z.array(z.string()).optional(),
  /** References and globs that the user pinned. */
  pins: z.array(z.string()),
  /** Results are tidied `from` the message with this number on, `except` those with these references. */
  tidying: z.object({ from: z.number(), except: z.array(z.string()) }).optional(),
  /** The user's switches for this session. Where `manual` is absent, the configuration decides. */
  off: z.boolean(),
  manual: z.boolean().optional(),
})

export type Reminder = z.infer<typeof reminderSchema>
export type PruningState = z.output<typeof pruningStateSchema>

export const UNPRUNED: PruningState = {
  cuts: new Map(),
  commits: 0,
  digestStarts: [],
  remarks: [],
  notes: [],
  reminders: [],
  edited: false,
  editedAt: 0,
  intact: [],
  restored: [],
  pins: [],
  off: false,
}

/**
 * The state after a request has been sent with it. A pending change of the cuts has then taken effect. On a model that
 * binds its reasoning, that change has voided the reasoning of the steps from position `from` on.
 */
export function markEditSent(
  { transcript, model }: Pick<RequestFacts, "transcript" | "model">,
  held: PruningState,
  from = 0,
): PruningState {
  let state = held
  if (held.edited) {
    const editedAt = newestNumber(transcript)
    const changed =
      from === 0 ? 0 : transcript.steps.slice(from).reduce((least, { number }) => Math.min(least, number), editedAt + 1)
    const intact = [...held.intact, [held.editedAt + 1, editedAt] as const]
      .map(([first, last]): [number, number] => [first, Math.min(last, changed - 1)])
      .filter(([first, last]) => first <= last)
    state = { ...held, edited: false, editedAt, intact }
  }
  const voids = model.reasoning === "bound" && (state.voidedAt ?? 0) !== state.editedAt
  return voids ? { ...state, voidedAt: state.editedAt } : state
}

/**
 * Whether an edit has voided a step's reasoning, so that it must be left out. It stays out after a switch of model too,
 * except that a model which requires reasoning gets back what it wrote itself.
 */
export function isReasoningVoid(state: PruningState, model: Model, { number, message }: Step): boolean {
  const voidedUpTo = model.reasoning === "bound" ? state.editedAt : (state.voidedAt ?? 0)
  if (number > voidedUpTo || state.intact.some(([first, last]) => first <= number && number <= last)) return false
  return model.reasoning !== "required" || message.model !== model.id
}
