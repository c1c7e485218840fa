// What has to wait for a request in OpenCode 2: our permission rules, and standing down where pruning is not safe.

import { stoppageOf } from "../../commands/status.ts"
import { LOOKUP_MS, within } from "../../common/async.ts"
import { oneLine } from "../../common/escape.ts"
import { knownPruner, otherNames } from "../other-plugins.ts"
import { toastOf } from "../toast.ts"
import type { Api, StoredMessage } from "./api.ts"
import { messagesBefore } from "./archive.ts"
import type { ContextV2 } from "./setup.ts"
import { addAskingRules, allowRecallInExplore } from "./tools.ts"

async function activePlugins(api: Api): Promise<string[]> {
  const active = (await api.plugin.list()).data.filter(({ state }) => state.status === "active")
  return active.flatMap(({ source }) => ("target" in source ? source.target : "path" in source ? source.path : []))
}

/** Plugins and MCP servers add their tools when they like, so the list is whole only now. */
async function meetPlugins({ api, tools, others }: ContextV2): Promise<void> {
  others.names = otherNames(await activePlugins(api))
  for (const { id, description } of await api.tool.list()) {
    if (!tools.some((tool) => description.includes(tool.description))) others.tools.set(id, description)
  }
}

const outOfReach = (error: Error): string =>
  `OpenCode's database cannot be read (${oneLine(error.message, 200)}), so after a compaction recall could not bring back what was cut`

/** `first` is the oldest message that the host shows of a session. */
export async function checkSafety(context: ContextV2, sessionID: string, first?: StoredMessage): Promise<void> {
  const { api, engine, others } = context
  if (engine.stoodDown()) return
  await within(LOOKUP_MS, "listing the plugins", meetPlugins(context)).catch(() => undefined)
  const pruner = knownPruner(others)
  if (pruner) return engine.standDown(pruner)
  if (first)
    await messagesBefore(first, sessionID, api.app.channel).catch((error) => engine.standDown(outOfReach(error)))
}

/** Gives what to await before each request. It never rejects. */
export function createReadiness(context: ContextV2): (sessionID: string, first?: StoredMessage) => Promise<void> {
  const { engine, screen } = context
  const report = (error: unknown): void => engine.log.error("host", `getting ready failed: ${error}`)
  const addRules = (): Promise<void> => addAskingRules(context).then(() => allowRecallInExplore(context))
  let rulesAdded: Promise<void> | undefined
  /** By the id of the first message, so that each session is checked again after each compaction. */
  const checked = new Set<string | undefined>()
  let told = false

  return async (sessionID, first) => {
    if (!checked.has(first?.id)) {
      checked.add(first?.id)
      await checkSafety(context, sessionID, first)
    }
    // The check has found the other plugins' tools, which decide what ours are called.
    rulesAdded ??= within(LOOKUP_MS, "adding the permission rules", addRules()).catch(report)
    await rulesAdded
    const stoppage = told ? undefined : stoppageOf(engine)
    if (!stoppage) return
    told = true
    void screen.toast(sessionID, toastOf(stoppage, "warning")).catch(report)
  }
}
