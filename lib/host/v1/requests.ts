// The hooks that each model request passes through in OpenCode 1.

import type { Hooks } from "@opencode-ai/plugin"
import type { Config, Model, UserMessage } from "@opencode-ai/sdk/v2"
import { LOOKUP_MS, within } from "../../common/async.ts"
import { nameInForce } from "../../transcript/tool-names.ts"
import { namesToHide, noteRemoved } from "../other-plugins.ts"
import { createPrunerWatch } from "../pruner-watch.ts"
import { joined } from "../stored.ts"
import { applyEdits } from "./apply-edits.ts"
import type { HostMessage } from "./client.ts"
import { inCharge, readMessages, resultSizes } from "./messages.ts"
import type { ContextV1 } from "./server.ts"
import { createStoredFilter } from "./unsaved.ts"

export function requestHooks({ engine, host, tools }: ContextV1): Hooks {
  const { others } = host
  const { prompted, storedAmong } = createStoredFilter(host.client)
  const watch = createPrunerWatch(engine, others)
  /** Sessions whose next transform is for a compaction. */
  const compacting = new Set<string>()
  /** By session, the tools that its request is to go without, until the request is sent. */
  const hiding = new Map<string, UserMessage["tools"]>()

  /** The request for a summary lacks the newest messages, and those may have switched to a smaller model. */
  async function summaryModel(sessionID: string): Promise<string | undefined> {
    const own = (await host.agents().catch(() => [])).find(({ name }) => name === "compaction")?.model
    if (own) return `${own.providerID}/${own.modelID}`
    return (await within(LOOKUP_MS, "reading the history", host.history(sessionID)).catch(() => undefined))?.model
  }

  async function edit(sessionID: string, messages: HostMessage[], forSummary: boolean): Promise<void> {
    const { user, agent, model } = inCharge(messages)
    const request = { sessionID, agent, model, messages: readMessages(messages, host.directory) }
    if (forSummary) {
      const summariser = (await summaryModel(sessionID)) ?? model
      return applyEdits(messages, (await engine.prune({ ...request, model: summariser, purpose: "summary" })).edits)
    }
    const { edits, withheld } = await engine.prune({ ...request, purpose: "step" })
    applyEdits(messages, edits)
    // On a busy host the turn could end, and the session be forked, before its mark is written.
    await host.marked(sessionID)
    // The host reads this unsaved map when it picks the request's tools.
    const hidden =
      others.names.length > 0
        ? namesToHide(tools, withheld, others)
        : withheld.map((name) => nameInForce(name, others.tools))
    for (const name of hidden) {
      if (user) user.tools = { ...user.tools, [name]: false }
    }
  }

  async function transform(messages: HostMessage[]): Promise<void> {
    const sessionID = messages.findLast(({ info }) => info.sessionID)?.info.sessionID
    if (!sessionID) return
    const forSummary = compacting.delete(sessionID)
    if (others.names.length === 0 && messages.every(({ info }) => info.id)) return edit(sessionID, messages, forSummary)

    const positions = await storedAmong(sessionID, messages)
    const stored = positions.map((position) => messages[position] as HostMessage)
    const received = resultSizes(stored)
    const switches = inCharge(stored).user?.tools
    if (!forSummary) noteRemoved(others, sessionID, tools, (name) => switches?.[name] === false)
    await edit(sessionID, stored, forSummary)
    for (const [at, position] of positions.entries()) messages[position] = stored[at] as HostMessage
    if (forSummary) return
    hiding.set(sessionID, inCharge(stored).user?.tools)
    const epoch = messages.findLast(({ info }) => info.role === "assistant" && info.summary)?.info.id
    watch.passed(sessionID, { epoch, received, passedOn: resultSizes(messages), measure: () => resultSizes(messages) })
  }

  /** The system hook names no agent, but a hidden agent's request starts with that agent's own prompt. */
  async function isHiddenAgent(system: string): Promise<boolean> {
    const agents = await host.agents().catch(() => [])
    return agents.some(
      ({ hidden, native, prompt }) => hidden && native !== false && prompt && system.startsWith(prompt),
    )
  }

  return {
    config: async (config) => host.models.configure(config as Config),
    "chat.message": async (_, { message, parts }) => prompted(message.id, parts),
    "experimental.session.compacting": async ({ sessionID }) => void compacting.add(sessionID),
    "experimental.chat.messages.transform": (_, { messages }) => transform(messages as HostMessage[]),
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID || (await isHiddenAgent(system[0] ?? ""))) return
      const note = await engine.note(sessionID)
      // A second entry would become a block of its own and take the last of the four cache marks.
      if (note) system[0] = joined(system[0], note)
    },
    "chat.params": async ({ sessionID, model, agent, message }) => {
      host.models.record(model as Model)
      // A compaction with nothing to summarise passes an empty list, which names no session.
      if (agent === "title") return
      compacting.delete(sessionID)
      watch.sending(sessionID)
      // An earlier plugin may have handed us copies of the messages, and the host reads the map of its own.
      const switches = hiding.get(sessionID)
      hiding.delete(sessionID)
      if (switches && message) message.tools = { ...message.tools, ...switches }
    },
  }
}
