// Everything, besides the history, that decides what a session's requests look like: its cuts, reminders and switches.
// A cut points into the history, and holds none of its text.

import { z } from "zod"
import type { RequestFacts } from "../billing/billing.ts"
import type { Model } from "../providers/model.ts"
import { effectOf, REASONS } from "../strategies/table.ts"
import type { Step } from "../transcript/transcript.ts"

export const cutSchema = z.object({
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
  /** Start and end offsets, in pairs, of the excerpts that its marker quotes. */
  hints: z.array(z.number()).optional(),
  /** A thought whose reasoning goes even where its step stays. */
  alone: z.boolean().optional(),
  /** Made while its step was among the newest. */
  early: z.boolean().optional(),
})

export type Cut = z.infer<typeof cutSchema>

/** By reference. */
export type Cuts = ReadonlyMap<string, Cut>

export const isSummarised = (cut: Cut | undefined): boolean => cut !== undefined && effectOf(cut) === "summary"

/** A cut that had no excerpts stays the same object, since the ledger tells changes by identity. */
export function withoutHints(cuts: Cuts): Cuts {
  const bare = new Map(cuts)
  for (const { hints, ...cut } of cuts.values()) if (hints) bare.set(cut.ref, cut)
  return bare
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
  reminders: z.array(reminderSchema),
  /** Whether the cuts have changed since the last request. */
  edited: z.boolean(),
  /** The newest message's number at the last request that followed a change. Bound reasoning up to it is void. */
  editedAt: z.number(),
  /** What `editedAt` was at the last request to a model that binds its reasoning. */
  voidedAt: z.number().optional(),
  /** References that the user brought back. They stay until the next sweep. */
  restored: z.array(z.string()),
  /** Those of them that `decompress` brought back, which `recompress` may cut again. */
  decompressed: z.array(z.string()).optional(),
  /** References and globs that the user pinned. */
  pins: z.array(z.string()),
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
  reminders: [],
  edited: false,
  editedAt: 0,
  restored: [],
  pins: [],
  off: false,
}

/** The state once a request has been sent with it: a pending edit has taken effect, and has voided bound reasoning. */
export function markEditSent(
  { transcript, model }: Pick<RequestFacts, "transcript" | "model">,
  held: PruningState,
): PruningState {
  const newest = (): number => transcript.steps.reduce((number, step) => Math.max(number, step.number), 0)
  const state = held.edited ? { ...held, edited: false, editedAt: newest() } : held
  const voids = model.reasoning === "bound" && (state.voidedAt ?? 0) !== state.editedAt
  return voids ? { ...state, voidedAt: state.editedAt } : state
}

/** Whether an edit has voided a step's reasoning. It stays out under later models too, unless one needs its own. */
export function isReasoningVoid(state: PruningState, model: Model, { number, message }: Step): boolean {
  if (model.reasoning === "bound") return number <= state.editedAt
  return number <= (state.voidedAt ?? 0) && (model.reasoning === "optional" || message.model !== model.id)
}
