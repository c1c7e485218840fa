// What pruning needs to know about a model: its prices, its window, and how it treats caching and reasoning.

import { z } from "zod"

/** Dollars per million tokens, for prompts of more than `above` tokens. A zero price is an unknown one. */
const tierSchema = z.object({
  above: z.number(),
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
})

/** What a provider has shown of a model, where that differs from its listing. */
export const lessonsSchema = z.object({
  /** The window and the kind of reasoning that the model was taken to have, and that these correct. */
  basis: z.string(),
  length: z.object({ window: z.number().positive(), usable: z.number().positive() }).optional(),
  bindsReasoning: z.boolean().optional(),
  /** The most images and documents in one request, and the most bytes of them. */
  mediaCount: z.number().positive().optional(),
  mediaBytes: z.number().positive().optional(),
  /** In milliseconds. */
  cacheLifetime: z.number().positive().optional(),
})

export const modelSchema = z.object({
  /** `provider/model`. */
  id: z.string(),
  /** Cheapest first. Empty where prices are unknown. */
  tiers: z.array(tierSchema),
  /** The whole window, or 0 where unknown. */
  window: z.number(),
  /** The size that a request must stay below, or 0 where unknown. */
  usable: z.number(),
  /** Whether the host compacts at `usable`. It does not where compaction is off, or it takes the window to be larger. */
  hostCompacts: z.boolean().default(true),
  /** Whether it runs on the user's own hardware and lists no price, so that a request costs only time. */
  local: z.boolean().default(false),
  /** A `breakpoints` cache is lost whole on any old edit; a `prefix` cache holds up to the edit. */
  cache: z.enum(["breakpoints", "prefix"]),
  /** Milliseconds for which the cache is presumed to last, if not the usual time, and for which it is promised to. */
  cacheLifetime: z.number().optional(),
  cacheGuarantee: z.number().optional(),
  /** An old step may lose `optional` reasoning. `bound` reasoning is valid only while all before it is unchanged. */
  reasoning: z.enum(["optional", "required", "bound"]),
  /** Those that have been applied to the fields above. */
  lessons: lessonsSchema.optional(),
})

export type Tier = z.infer<typeof tierSchema>
export type Lessons = z.infer<typeof lessonsSchema>
export type Model = z.infer<typeof modelSchema>

/** The share of a window that a prompt may fill, where the host does not say. The rest is for the reply. */
const USABLE_SHARE = 0.85

export const usablePartOf = (window: number): number => Math.floor(USABLE_SHARE * window)

export const providerOf = (id: string): string => id.slice(0, Math.max(0, id.indexOf("/")))
