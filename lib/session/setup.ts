// Looks up what a request depends on besides its messages: the model, the agent's settings and the tools that it may
// call. Where the host fails or hangs, the answers of the last request are used.

import type { CanCall } from "../billing/billing.ts"
import { patiently } from "../common/async.ts"
import type { Config } from "../config/load.ts"
import { coversAgent, settingsFor } from "../config/resolve.ts"
import type { Settings } from "../config/schema.ts"
import type { Log } from "../log/log.ts"
import { unlistedModel } from "../providers/listing.ts"
import type { Model } from "../providers/model.ts"
import type { PruneInput, SessionRecords } from "../pruning/input.ts"
import type { Message } from "../transcript/message.ts"
import { estimateTokens } from "../transcript/tokens.ts"
import { nameInForce, type OtherTools } from "../transcript/tool-names.ts"
import { buildTranscript } from "../transcript/transcript.ts"
import type { Host } from "./host.ts"
import { correctModel } from "./lessons.ts"
import { isKnownToBePruned, type Session, type Sessions } from "./sessions.ts"
import type { Store } from "./store.ts"

/** What the parts of the engine share. */
export type Runtime = {
  host: Host
  config: Config
  log: Log
  sessions: Sessions
  store: Store
  /** The project's root. */
  root: string
  /** Estimated tokens of the definition of each tool that we register. */
  toolTokens: Readonly<Record<string, number>>
  now(): number
  /** Why the plugin is standing down in every session, if it is. */
  stoodDown(): string | undefined
}

export type RequestSetup = Omit<PruneInput, "transcript" | keyof SessionRecords>

export const UNKNOWN_SESSION = "OpenCode did not say whether this session is a sub-agent"
const NOT_COVERED = "this is a sub-agent, and subagents.prune does not cover it"

/** Undefined where the host fails or hangs. */
export const askHost = <Answer>(
  log: Log,
  { stalled }: Session,
  what: string,
  question: Promise<Answer>,
): Promise<Answer | undefined> =>
  patiently(stalled, what, question).catch((error: unknown) => void log.warn("host", `${what} failed: ${error}`))

/** Which of our tools the last request had, if this agent made it. */
const lastToolsOf = ({ billing }: Session, agent: string): CanCall | undefined =>
  billing.agent === agent ? billing.canCall : undefined

/** A sub-agent gets only the tools that belong to pruning. */
export const isForSubAgents = (tool: string): boolean => tool === "recall" || tool === "compress"

/** Those of our tools that the permission rules offer to an agent. */
export async function permittedTools(
  { host, log, toolTokens }: Runtime,
  session: Session,
  agent: string,
): Promise<readonly string[]> {
  const nameOf = (tool: string): string => nameInForce(tool, host.others?.tools)
  const removed = host.others?.removed.get(session.id) ?? []
  const tools = Object.keys(toolTokens).filter(
    (tool) => !removed.includes(nameOf(tool)) && (!session.isSubAgent || isForSubAgents(tool)),
  )
  const offered = await askHost(
    log,
    session,
    "the permission lookup",
    host.offers(tools.map(nameOf), agent, session.id),
  )
  if (offered) return tools.filter((tool) => offered.includes(nameOf(tool)))
  // Markers and the system note depend on the answer, so a wrong guess would rewrite the cache.
  const last: Readonly<Record<string, boolean>> = lastToolsOf(session, agent) ?? {}
  return tools.filter((tool) => last[tool] !== false)
}

async function lookUpModel({ host, log, config, store }: Runtime, session: Session, id: string): Promise<Model> {
  const listed = await askHost(log, session, "the model lookup", host.model(id))
  const last = session.billing.model
  return correctModel(listed ?? (last?.id === id ? last : unlistedModel(id)), config.settings, store)
}

/** Our tools that an agent's settings keep from it. `recall` stays, since what has no room to come back is still cut. */
export const withheldTools = ({ enabled }: Settings): readonly string[] => (enabled ? [] : ["compress"])

/** Which of the `permitted` tools an agent gets, and the tokens that our tools and note add to its requests. */
export function ownPrompt(
  settings: Settings,
  toolTokens: Runtime["toolTokens"],
  permitted: readonly string[] = Object.keys(toolTokens),
): Pick<PruneInput, "canCall" | "ownTokens"> {
  const withheld = withheldTools(settings)
  const gets = (tool: string): boolean => permitted.includes(tool) && !withheld.includes(tool)
  let ownTokens = settings.enabled ? estimateTokens(systemNote(settings, gets("recall"))) : 0
  for (const [tool, tokens] of Object.entries(toolTokens)) if (gets(tool)) ownTokens += tokens
  return { canCall: { recall: gets("recall"), compress: gets("compress") }, ownTokens }
}

/** Why nothing new may be cut in a session, while the cuts that it has stay. */
function whySuspended({ config, stoodDown }: Runtime, { isSubAgent }: Session, agent: string): string | undefined {
  const everywhere = stoodDown() ?? config.suspended
  if (everywhere) return everywhere
  if (isSubAgent === undefined) return UNKNOWN_SESSION
  return isSubAgent && !coversAgent(config.settings.subagents, agent) ? NOT_COVERED : undefined
}

export async function lookUpSetup(
  runtime: Runtime,
  session: Session,
  agent: string,
  modelID: string,
): Promise<RequestSetup> {
  const { host, config, root, toolTokens, now } = runtime
  const [model, permitted] = await Promise.all([
    lookUpModel(runtime, session, modelID),
    permittedTools(runtime, session, agent),
  ])
  const settings = settingsFor(config.settings, agent, modelID)
  const own = ownPrompt(settings, toolTokens, permitted)
  return {
    ...own,
    settings,
    root,
    model,
    host: host.traits,
    agent,
    isSubAgent: session.isSubAgent,
    suspended: whySuspended(runtime, session, agent),
    otherTools: host.others?.tools,
    now: now(),
  }
}

export function inputFor(session: Session, setup: RequestSetup, messages: readonly Message[]): PruneInput {
  const { state, billing, numbering, inherited } = session
  return { ...setup, state, billing, inherited, transcript: buildTranscript(messages, numbering) }
}

const PRUNED =
  "To save context, old tool calls get replaced by `[pruned …]` lists inside tool results. The listed calls did run; lines below one are excerpts, as they were then."
const CAUTION = "Read a pruned file again before you edit it. Never write such a list yourself."

/** The constant note that tells a model what markers are. */
function systemNote(settings: Settings, canRecall: boolean, otherTools?: OtherTools): string {
  const recall = `Nothing is lost: use ${nameInForce("recall", otherTools)} rather than guess.`
  return settings.prompts.system ?? [PRUNED, ...(canRecall ? [recall] : []), CAUTION].join(" ")
}

/** Undefined for a session that gets no note. The agent is by default that of the last request. */
export async function systemNoteFor(runtime: Runtime, sessionID: string, named?: string): Promise<string | undefined> {
  const session = await runtime.sessions.open(sessionID)
  const agent = named ?? session.billing.agent ?? ""
  const settings = settingsFor(runtime.config.settings, agent, session.billing.model?.id)
  if (!isKnownToBePruned(session) || runtime.stoodDown() || !settings.enabled) return undefined
  // The note must agree with the markers of the request that has just been pruned.
  const last = lastToolsOf(session, agent)
  const canRecall = last?.recall ?? (await permittedTools(runtime, session, agent)).includes("recall")
  return systemNote(settings, canRecall, runtime.host.others?.tools)
}
