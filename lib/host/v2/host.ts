// Answers the core's questions from OpenCode 2.

import { once } from "../../common/async.ts"
import type { Model } from "../../providers/model.ts"
import type { History, Host, OtherPlugins, SessionInfo } from "../../session/host.ts"
import { describeCall } from "../actions.ts"
import { markedSource } from "../metadata.ts"
import { offeredUnder } from "../permissions.ts"
import { withoutUndone } from "../stored.ts"
import { OPENCODE_2 } from "../traits.ts"
import { type Api, type HostSession, modelName, readRules, type StoredMessage } from "./api.ts"
import { messagesBefore } from "./archive.ts"
import { readMessages } from "./messages.ts"
import { readModel } from "./models.ts"
import type { Screen } from "./screen.ts"
import type { Turns } from "./turns.ts"

/** Every stored message, and those since the last compaction, both without what a pending undo would delete. */
export async function storedMessages(
  api: Api,
  sessionID: string,
): Promise<{ info: HostSession; all: StoredMessage[]; visible: StoredMessage[] }> {
  const [info, recent] = await Promise.all([api.session.get({ sessionID }), api.session.context({ sessionID })])
  const [first] = recent
  // Where the database cannot be read nothing is cut, and what the host still shows is all that there is.
  const earlier =
    first?.type === "compaction" ? await messagesBefore(first, sessionID, api.app.channel).catch(() => []) : []
  const all = withoutUndone([...earlier, ...recent], ({ id }) => id === info.revert?.messageID)
  const compacted = all.findLastIndex((message) => message.type === "compaction" && message.status === "completed")
  return { info, all, visible: all.slice(Math.max(0, compacted)) }
}

export function createHost(api: Api, screen: Screen, turns: Turns, others: OtherPlugins): Host {
  const { directory } = api.location
  // A large catalogue is slow to list, so it is listed once a turn.
  const listing = (): Api["model"]["list"] => once("listing the models", () => api.model.list())
  let models = listing()
  turns.listen(({ type }) => {
    if (type === "session.execution.started") models = listing()
  })

  async function session(sessionID: string): Promise<SessionInfo> {
    const info = await api.session.get({ sessionID })
    return { parentID: info.parentID, forkedFrom: info.fork?.sessionID ?? markedSource(info) }
  }

  async function history(sessionID: string): Promise<History> {
    const { info, all, visible } = await storedMessages(api, sessionID)
    // A session names its agent and model only once they have been chosen.
    const step = all.findLast((message) => message.type === "assistant")
    const model = info.model ?? step?.model
    const messages = readMessages(all, directory)
    return {
      all: [...messages.values()],
      visible: visible.flatMap(({ id }) => messages.get(id) ?? []),
      agent: info.agent ?? step?.agent,
      model: model && modelName(model),
    }
  }

  async function model(id: string): Promise<Model | undefined> {
    const listed = (await models()).data.find((each) => modelName(each) === id)
    return listed && readModel(listed)
  }

  async function offers(tools: readonly string[], agent: string, sessionID: string): Promise<string[]> {
    const [agents, { permissions }] = await Promise.all([api.agent.list(), api.session.get({ sessionID })])
    const own = agents.data.find(({ id }) => id === agent)?.permissions
    return offeredUnder([...readRules(own), ...readRules(permissions)], tools)
  }

  return {
    traits: OPENCODE_2,
    describe: (call) => describeCall(call, others.tools),
    others,
    session,
    history,
    model,
    offers,
    // A fork names its source by itself.
    markForForks: async () => undefined,
    notify: async (id, { text, style }) =>
      style === "chat" ? screen.noteWhenIdle(id, `Secateur: ${text}`) : screen.say(id, text),
  }
}
