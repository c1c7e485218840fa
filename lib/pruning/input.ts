// All that a pruning decision may depend on, and the one answer to whether anything may be cut at all.

import type { BillingState, RequestFacts } from "../billing/billing.ts"
import type { Settings } from "../config/schema.ts"
import type { OtherTools } from "../transcript/tool-names.ts"
import type { PruningState } from "./state.ts"

/** The two records that a session keeps from one request to the next. */
export type SessionRecords = { state: PruningState; billing: BillingState }

/** What another pruner had taken out of a session before this one took it over. */
export type InheritedCuts = {
  /** By the id of each summarised message, the id of the step that holds its summary. */
  summarisedIn: ReadonlyMap<string, string>
  /** The ids of the calls that it had cut with no summary. */
  calls: ReadonlySet<string>
}

export type PruneInput = SessionRecords &
  RequestFacts & {
    /** The settings of the agent in charge. */
    settings: Settings
    isSubAgent?: boolean
    /** What relative globs are relative to. */
    root: string
    inherited?: InheritedCuts
    /** The tools of other plugins. Where one has the name of ours, ours goes by its second name. */
    otherTools?: OtherTools
    /** Why nothing new may be cut, such as a fault in the configuration. */
    suspended?: string
  }

export const isManual = ({ state, settings }: PruneInput): boolean => state.manual ?? settings.manualMode.enabled

/**
 * Why nothing may be cut now, or undefined where it may. Every path that cuts asks here first.
 * Manual mode can stop the `automatic` cuts while those that the user or the model has `requested` go on.
 */
export function whyPaused(input: PruneInput, cuts: "automatic" | "requested" = "automatic"): string | undefined {
  const { suspended, state, settings } = input
  if (suspended) return suspended
  if (state.off) return "pruning is off in this session until /dcp on"
  if (!settings.enabled) return "pruning is off for this agent"
  const stopsStrategies = cuts === "automatic" && isManual(input) && !settings.manualMode.automaticStrategies
  return stopsStrategies ? "manual mode stops the strategies" : undefined
}
