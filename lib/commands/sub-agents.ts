// What a session's sub-agents spent, what pruning saved in them, and what it would have saved in those left alone.
// `/dcp stats`, `/dcp agents` and the sidebar share these figures.

import { addCosts, type Costs, costsIn } from "../billing/ledger.ts"
import { CURRENCIES } from "../billing/prices.ts"
import { createQueue, HISTORY_MS, within } from "../common/async.ts"
import { counted, formatDollars, formatTokens } from "../common/format.ts"
import { sum } from "../common/numbers.ts"
import { coversAgent } from "../config/resolve.ts"
import type { Replay } from "../forecast/replay.ts"
import type { Engine } from "../session/engine.ts"
import type { CommandContext, SubAgent } from "./command.ts"
import { recordingOf } from "./forecast.ts"
import { formatSaving } from "./status.ts"

export const LEFT_ALONE = "This session is a sub-agent, so nothing was pruned. See subagents.prune in the settings."

/** What pruning must be expected to save before we suggest it: a share of the bill, and tokens sent. */
const WORTH_SUGGESTING = { share: 0.05, tokens: 100_000 }

/** The sidebar waits only this long for an estimate. One that takes longer is there at its next refresh. */
const SIDEBAR_WAIT_MS = 300

type ReportContext = Pick<CommandContext, "engine" | "extension">

type Spender = Pick<SubAgent, "id" | "cost">

/** The costs of those that are pruned, with the money that the rest spent. Undefined where none is pruned. */
export function savingIn(engine: Engine, subAgents: readonly Spender[]): Costs | undefined {
  engine.flush()
  const ledgers = subAgents.flatMap(({ id }) => engine.store.read("billing", id)?.ledger.sums ?? [])
  if (ledgers.length === 0) return undefined
  const rest = Math.max(0, sum(subAgents.map(({ cost }) => cost)) - sum(ledgers.map(({ dollars }) => dollars)))
  return addCosts([...ledgers, costsIn("money", rest, rest)])
}

/** By sub-agent: its replay, and how much it had sent by then, which changes if it is resumed. */
type Replays = Map<string, { sentTokens: number; models: Promise<Replay["models"]> }>

const replaysOf = new WeakMap<Engine, Replays>()
const inTurn = createQueue()

async function replayAsPruned(engine: Engine, subAgent: SubAgent): Promise<Replay["models"]> {
  // This is loaded on first use, so that OpenCode starts no slower for it.
  const { replay } = await import("../forecast/replay.ts")
  const { settings, ...recording } = await recordingOf(engine, subAgent, true)
  const optedIn = { ...settings, subagents: { ...settings.subagents, prune: true } }
  return (await replay({ ...recording, settings: optedIn }))?.models ?? []
}

/** Each sub-agent is replayed once, and one at a time, so that only one history is in memory. */
function replayOnce(engine: Engine, subAgent: SubAgent): Promise<Replay["models"]> {
  const { id, sentTokens } = subAgent
  const replays: Replays = replaysOf.get(engine) ?? new Map()
  const last = replays.get(id)
  if (last?.sentTokens === sentTokens) return last.models
  const models = inTurn(engine.root, () => replayAsPruned(engine, subAgent))
  models.catch(() => replays.delete(id))
  replaysOf.set(engine, replays.set(id, { sentTokens, models }))
  return models
}

type Missed = { saving: Costs; count: number; compactions: number }

/** What `subagents.prune` would have saved in the finished sub-agents that it leaves out, if that matters. */
async function missedSaving(engine: Engine, subAgents: readonly SubAgent[]): Promise<Missed | undefined> {
  const { subagents } = engine.config.settings
  const leftOut = subAgents.filter(
    ({ id, agent, running }) => !running && !coversAgent(subagents, agent) && !engine.store.stamp("state", id),
  )
  if (engine.stoodDown() || sum(leftOut.map(({ sentTokens }) => sentTokens)) < WORTH_SUGGESTING.tokens) return undefined
  const { savedShare, totalOf } = await import("../forecast/tally.ts")
  const models = (await Promise.all(leftOut.map((subAgent) => replayOnce(engine, subAgent)))).flat()
  const { plain, pruned } = totalOf(models)
  const paysOff = CURRENCIES.some(
    (each) => savedShare(totalOf(models.filter(({ currency }) => currency === each))) >= WORTH_SUGGESTING.share,
  )
  if (!paysOff || plain.sent - pruned.sent < WORTH_SUGGESTING.tokens) return undefined
  return {
    saving: addCosts(models.map((model) => costsIn(model.currency, model.pruned.cost, model.plain.cost))),
    count: leftOut.length,
    compactions: plain.compactions - pruned.compactions,
  }
}

type Spending = { count: number; spent: string; saving?: Costs; missed?: Missed }

/** Undefined where the host lists no sub-agents. An estimate that fails, or takes over `waitMs`, is left out. */
async function spendingOf(
  { engine, extension }: ReportContext,
  sessionID: string,
  waitMs: number,
): Promise<Spending | undefined> {
  const warn = (error: unknown): undefined => void engine.log.warn("command", `${error}`)
  const subAgents = await within(HISTORY_MS, "listing the sub-agents", extension.subAgents(sessionID)).catch(warn)
  if (!subAgents?.length) return undefined
  const dollars = sum(subAgents.map(({ cost }) => cost))
  const tokens = sum(subAgents.map(({ sentTokens }) => sentTokens))
  return {
    count: subAgents.length,
    spent: dollars > 0 ? formatDollars(dollars) : `${formatTokens(tokens)} tokens`,
    saving: savingIn(engine, subAgents),
    missed: await within(waitMs, "replaying the sub-agents", missedSaving(engine, subAgents)).catch(warn),
  }
}

function missedSentence({ saving, count, compactions }: Missed): string {
  const avoided = compactions > 0 ? ` and ${counted(compactions, "compaction")}` : ""
  return `Pruning the ${count} left alone would have saved about ${formatSaving(saving)}${avoided}. To turn it on, set subagents.prune in dcp.jsonc.`
}

export async function subAgentLines(context: ReportContext, sessionID: string): Promise<string[]> {
  const spending = await spendingOf(context, sessionID, HISTORY_MS)
  if (!spending) return []
  const { count, spent, saving, missed } = spending
  return [
    `All sub-agents (${count})`,
    `Spent: ${spent}`,
    saving ? `Net saved: ${formatSaving(saving)}` : "Not pruned, so nothing was saved.",
    ...(missed ? [missedSentence(missed)] : []),
  ]
}

export async function briefSubAgentLines(context: ReportContext, sessionID: string): Promise<string[]> {
  const spending = await spendingOf(context, sessionID, SIDEBAR_WAIT_MS)
  if (!spending) return []
  const { count, spent, saving, missed } = spending
  return [
    `${counted(count, "sub-agent")}: ${spent}${saving ? "" : ", not pruned"}`,
    ...(saving ? [`${formatSaving(saving)} net saved there`] : []),
    ...(missed ? [`subagents.prune would save ${formatSaving(missed.saving)}`] : []),
  ]
}
