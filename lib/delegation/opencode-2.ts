// Delegation on OpenCode 2: runs child sessions, reads their work, and lists what a child can be given.

import { oneLine } from "../common/escape.ts"
import { createMetadataWriter, METADATA_KEY, ownMetadata } from "../host/metadata.ts"
import { serverPermission } from "../host/permissions.ts"
import type { CreateExtension } from "../host/start.ts"
import { sentTokensOf, splitModel } from "../host/stored.ts"
import { type Api, type HostSession, hostRule, modelName, readRules, type StoredMessage } from "../host/v2/api.ts"
import { storedMessages } from "../host/v2/host.ts"
import { isNote, readMessages } from "../host/v2/messages.ts"
import type { Screen } from "../host/v2/screen.ts"
import { withdraw } from "../host/v2/tools.ts"
import { sessionIDOf, type Turns } from "../host/v2/turns.ts"
import { delegationOn } from "./extension.ts"
import { SPAWN_TOOL } from "./plan-child.ts"
import type { ChildRecord, ChildSession, Launch, Offer, ParentSession, Work } from "./port.ts"

export function delegationOnOpenCode2(api: Api, screen: Screen, turns: Turns): CreateExtension {
  async function parent(sessionID: string): Promise<ParentSession> {
    const { parentID, model: chosen, permissions } = await api.session.get({ sessionID })
    const model =
      (await api.session.context({ sessionID })).findLast((each) => each.type === "assistant")?.model ?? chosen
    const named = model ? modelName(model) : ""
    return { isChild: Boolean(parentID), model: named, variant: model?.variant, rules: readRules(permissions) }
  }

  async function create(parentID: string, { name, agent, model, variant, rules }: Launch): Promise<string> {
    const [providerID, id] = splitModel(model)
    const child = await api.session.create({
      parentID,
      title: oneLine(name),
      agent,
      model: { providerID, id, ...(variant && { variant }) },
      permissions: rules.map(hostRule),
      metadata: { [METADATA_KEY]: { name } },
    })
    return child.id
  }

  async function run(sessionID: string, { system, prompt }: Launch, onActivity: () => void): Promise<void> {
    const unsubscribe = turns.listen((event) => (sessionIDOf(event) === sessionID ? onActivity() : undefined))
    try {
      await api.session.instructions.entry.put({ sessionID, key: "role", value: system })
      await api.session.prompt({ sessionID, text: prompt })
      await api.session.wait({ sessionID })
    } finally {
      unsubscribe()
    }
  }

  return delegationOn({
    offer: () => readOffer(api),
    parent,
    children: (id) => listChildren(api, turns, id),
    work: (id) => readWork(api, id),
    create,
    run,
    record: createMetadataWriter(
      (sessionID) => api.session.get({ sessionID }),
      (sessionID, metadata) => api.session.update({ sessionID, metadata: metadata as Record<string, never> }),
    ),
    abort: async (sessionID) => void (await api.session.interrupt({ sessionID })),
    show: (sessionID, message, duration) =>
      screen.toast(sessionID, { title: SPAWN_TOOL, message, variant: "warning", duration }),
    withdraw: (sessionID, callID) => withdraw(api, sessionID, callID),
  })
}

const PAGE = 200

async function sessionsUnder(api: Api, query: { parentID: string } | { cursor: string }): Promise<HostSession[]> {
  const { data, cursor } = await api.session.list({ ...query, limit: PAGE })
  return data.length === PAGE && cursor.next
    ? [...data, ...(await sessionsUnder(api, { cursor: cursor.next }))]
    : [...data]
}

async function listChildren(api: Api, turns: Turns, parentID: string): Promise<ChildSession[]> {
  return (await sessionsUnder(api, { parentID }))
    .toSorted((a, b) => a.time.created - b.time.created)
    .map((child) => ({
      id: child.id,
      title: child.title ?? "",
      agent: child.agent ?? "",
      createdAt: child.time.created,
      running: turns.isRunning(child),
      cost: child.cost,
      sentTokens: sentTokensOf(child.tokens),
      record: ownMetadata(child) as ChildRecord,
    }))
}

function endingOf(newest: StoredMessage | undefined): Pick<Work, "ending" | "reason"> {
  // A refused call ends the turn with no record of its own, and OpenCode 1 kept none at all.
  if (newest?.type === "assistant") {
    if (newest.error?.type === "aborted") return { ending: "cancelled" }
    if (newest.finish === "stop") return { ending: "completed" }
  }
  if (newest?.type !== "idle") return { ending: "unfinished" }
  if (newest.outcome === "failed") return { ending: "error", reason: newest.error?.message }
  return { ending: newest.outcome === "succeeded" ? "completed" : "cancelled" }
}

async function readWork(api: Api, sessionID: string): Promise<Work> {
  const { all } = await storedMessages(api, sessionID)
  const newest = all.findLast((message) => message.type !== "system" && !isNote(message))
  const step = all.findLast((message) => message.type === "assistant")
  const time: { created?: number; completed?: number } = newest?.time ?? {}
  return {
    messages: [...readMessages(all, api.location.directory).values()],
    ...endingOf(newest),
    inTool: step?.content.some((part) => part.type === "tool" && part.state.status === "running") ?? false,
    lastActiveAt: time.completed ?? time.created ?? 0,
  }
}

const READ_RESOURCE = "opencode_read_mcp_resource"
const WRITING = ["edit", "shell", "opencode_worktree_create", "opencode_worktree_remove"]

async function readOffer(api: Api): Promise<Offer> {
  const [agents, tools, servers, models] = await Promise.all([
    api.agent.list(),
    api.tool.list(),
    api.mcp.list(),
    api.model.list(),
  ])
  return {
    agents: agents.data
      .toSorted((a, b) => a.id.localeCompare(b.id))
      .map(({ id, mode, hidden, model, permissions }) => ({
        name: id,
        mode,
        hidden,
        model: model && modelName(model),
        rules: readRules(permissions),
      })),
    // Those in a namespace belong to an MCP server, or manage OpenCode itself.
    tools: tools.flatMap(({ id, options }) =>
      options?.namespace ? [] : { name: id, permission: options?.permission ?? id },
    ),
    servers: servers.data
      .filter(({ status }) => status.status === "connected")
      .map(({ name }) => ({
        name,
        permission: serverPermission(name),
        resources: { permission: READ_RESOURCE, pattern: `${name}:*` },
      })),
    models: models.data.map(modelName),
    permissions: { task: "subagent", writing: WRITING, checks: ["external_directory"], primaryOnly: [] },
  }
}
