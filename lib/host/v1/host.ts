// Answers the core's questions from OpenCode 1's client.

import type { Agent, Event, PermissionRule, Session } from "@opencode-ai/sdk/v2"
import { LOOKUP_MS, once, within } from "../../common/async.ts"
import type { History, Host, OtherPlugins, SessionInfo } from "../../session/host.ts"
import { describeCall } from "../actions.ts"
import { createMetadataWriter, type MergeMetadata, markedSource } from "../metadata.ts"
import { noOtherPlugins } from "../other-plugins.ts"
import { offeredUnder } from "../permissions.ts"
import { withoutUndone } from "../stored.ts"
import { OPENCODE_1 } from "../traits.ts"
import { type Client, dataOf, messagesOf, sessionOf } from "./client.ts"
import { inCharge, readMessages, sinceCompaction } from "./messages.ts"
import { createModels, type Models } from "./models.ts"
import { showNotice } from "./notes.ts"

export type HostV1 = Host & {
  others: OtherPlugins
  client: Client
  directory: string
  models: Models
  agents(): Promise<Agent[]>
  mergeMetadata: MergeMetadata
  /** Resolves once a mark that is being written is in place, or has taken too long. */
  marked(sessionID: string): Promise<unknown> | undefined
  /** Calls `listener` with each of the host's events. */
  listen(listener: (event: Event) => void): void
  announce(event: Event): void
}

export function createHost(client: Client, directory: string): HostV1 {
  const models = createModels(client)
  const others = noOtherPlugins()
  const agents = once("listing the agents", () => dataOf<Agent[]>(client.app.agents()))
  const mergeMetadata = createMetadataWriter(
    (id) => sessionOf(client, id),
    (id, metadata) => dataOf(client.session.update({ path: { id }, body: { metadata } as object })),
  )
  const marking = new Map<string, Promise<unknown>>()
  const sessionRules = new Map<string, PermissionRule[]>()

  const listeners: ((event: Event) => void)[] = []

  /** Keeps up with a session's own permission rules. */
  function track({ id, permission = [] }: Session): void {
    if (permission.length > 0) sessionRules.set(id, permission)
    else sessionRules.delete(id)
  }

  async function session(id: string): Promise<SessionInfo> {
    const info = await sessionOf(client, id)
    track(info)
    return { parentID: info.parentID, forkedFrom: markedSource(info) }
  }

  async function history(id: string): Promise<History> {
    const [everything, info] = await Promise.all([messagesOf(client, id), sessionOf(client, id).catch(() => undefined)])
    const stored = withoutUndone(everything, (message) => message.info.id === info?.revert?.messageID)
    const { agent, model } = inCharge(stored)
    return {
      all: readMessages(stored, directory),
      visible: readMessages(sinceCompaction(stored), directory),
      agent: agent || undefined,
      model: model || undefined,
    }
  }

  async function offers(tools: readonly string[], agent: string, sessionID: string): Promise<string[]> {
    const rules = (await agents()).find(({ name }) => name === agent)?.permission ?? []
    return offeredUnder([...rules, ...(sessionRules.get(sessionID) ?? [])], tools)
  }

  function markForForks(id: string): Promise<void> {
    const written = mergeMetadata(id, { owner: id })
    const settled = Promise.allSettled([within(LOOKUP_MS, "marking the session", written)])
    marking.set(
      id,
      settled.finally(() => marking.delete(id)),
    )
    return written
  }

  return {
    traits: OPENCODE_1,
    describe: (call) => describeCall(call, others.tools),
    others,
    session,
    history,
    model: models.get,
    offers,
    markForForks,
    marked: (id) => marking.get(id),
    notify: (id, notice) => showNotice(client, id, notice),
    client,
    directory,
    models,
    agents,
    mergeMetadata,
    listen: (listener) => void listeners.push(listener),
    announce(event) {
      if (event.type === "session.updated") track(event.properties.info)
      if (event.type === "session.deleted") sessionRules.delete(event.properties.info.id)
      for (const listener of listeners) listener(event)
    },
  }
}
