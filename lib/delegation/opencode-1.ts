// Delegation on OpenCode 1: runs child sessions, reads their work, and lists what a child can be given.

import type { Agent, Config, Event, PermissionRequest, Session } from "@opencode-ai/sdk/v2"
import { oneLine } from "../common/escape.ts"
import { quotesUser } from "../host/actions.ts"
import { METADATA_KEY, ownMetadata } from "../host/metadata.ts"
import { serverPermission } from "../host/permissions.ts"
import type { CreateExtension } from "../host/start.ts"
import { sentTokensOf, splitModel } from "../host/stored.ts"
import { type Client, dataOf, familyOf, type HostMessage, messagesOf, sessionOf } from "../host/v1/client.ts"
import type { HostV1 } from "../host/v1/host.ts"
import { readMessages } from "../host/v1/messages.ts"
import { delegationOn } from "./extension.ts"
import { SPAWN_NAMES, SPAWN_TOOL } from "./plan-child.ts"
import type { AgentInfo, ChildRecord, ChildSession, Launch, Offer, ParentSession, Work } from "./port.ts"

export function delegationOnOpenCode1(host: HostV1): CreateExtension {
  const { client, directory } = host
  const watchers = new Map<string, () => void>()
  const prompts = new Map<string, PermissionRequest>()

  function follow(event: Event): void {
    if (event.type === "permission.asked") prompts.set(event.properties.id, event.properties)
    if (event.type === "permission.replied") prompts.delete(event.properties.requestID)
    if (event.type === "message.part.delta") watchers.get(event.properties.sessionID)?.()
    if (event.type === "message.part.updated") watchers.get(event.properties.part.sessionID)?.()
  }

  /** The user may have answered meanwhile, so a failure is of no interest. */
  async function answer(picks: (prompt: PermissionRequest) => boolean, response: "once" | "reject"): Promise<void> {
    for (const { id: permissionID, sessionID: id } of [...prompts.values()].filter(picks)) {
      prompts.delete(permissionID)
      await client.postSessionIdPermissionsPermissionId({ path: { id, permissionID }, body: { response } })
    }
  }

  async function parent(id: string): Promise<ParentSession> {
    const { parentID, model, permission = [] } = await sessionOf(client, id)
    const named = model ? `${model.providerID}/${model.id}` : (await host.history(id)).model
    return { isChild: Boolean(parentID), model: named ?? "", variant: model?.variant, rules: permission }
  }

  async function create(parentID: string, { name, agent, rules }: Launch): Promise<string> {
    const title = `${oneLine(name)} (@${agent} subagent)`
    const body = { parentID, title, agent, permission: rules, metadata: { [METADATA_KEY]: { name } } }
    return (await dataOf<Session>(client.session.create({ body }))).id
  }

  async function run(id: string, launch: Launch, onActivity: () => void): Promise<void> {
    const { agent, model, variant, system, prompt } = launch
    const [providerID, modelID] = splitModel(model)
    const body = {
      agent,
      model: { providerID, modelID },
      variant,
      system,
      parts: [{ type: "text" as const, text: prompt }],
    }
    watchers.set(id, onActivity)
    await dataOf(client.session.prompt({ path: { id }, body })).finally(() => watchers.delete(id))
  }

  host.listen(follow)
  return delegationOn({
    offer: () => readOffer(host),
    parent,
    children: (id) => listChildren(client, id),
    work: (id) => readWork(client, id, directory),
    create,
    run,
    record: host.mergeMetadata,
    async abort(id) {
      await dataOf(client.session.abort({ path: { id } }))
      // An abort leaves them open.
      await answer(({ sessionID }) => sessionID === id, "reject")
    },
    async show(_, message, duration) {
      await dataOf(client.tui.showToast({ body: { title: SPAWN_TOOL, message, variant: "warning", duration } }))
    },
    // Rejecting it would reject the session's other prompts too. Nothing waits for this approval any more.
    withdraw: (id, callID) =>
      answer(({ sessionID, tool, permission }) => {
        return sessionID === id && tool?.callID === callID && [...SPAWN_NAMES, "task"].includes(permission)
      }, "once"),
  })
}

const TASK_TITLE_ENDING = / \(@(\S+) subagent\)$/

async function listChildren(client: Client, id: string): Promise<ChildSession[]> {
  const { children, isBusy } = await familyOf(client, id)
  return children
    .toSorted((a, b) => a.time.created - b.time.created)
    .map((child) => ({
      id: child.id,
      title: child.title.replace(TASK_TITLE_ENDING, ""),
      agent: child.agent ?? TASK_TITLE_ENDING.exec(child.title)?.[1] ?? "",
      createdAt: child.time.created,
      running: isBusy(child),
      cost: child.cost ?? 0,
      sentTokens: sentTokensOf(child.tokens),
      record: ownMetadata(child) as ChildRecord,
    }))
}

/** The notes of any plugin are stored as user messages. */
const startsNoTurn = ({ info, parts }: HostMessage): boolean =>
  info.role === "user" && parts.every((part) => part.type === "text" && part.ignored)

function endingOf(newest: HostMessage | undefined): Pick<Work, "ending" | "reason"> {
  if (newest?.info.role !== "assistant") return { ending: "unfinished" }
  const { error, finish, time } = newest.info
  if (error?.name === "MessageAbortedError") return { ending: "cancelled" }
  if (error) return { ending: "error", reason: `${error.data?.message ?? error.name}` }
  const refused = newest.parts.some(
    (part) => part.type === "tool" && part.state.status === "error" && quotesUser(part.state.error),
  )
  if (refused) return { ending: "cancelled", reason: "the user refused one of its calls" }
  return { ending: time.completed && finish && finish !== "tool-calls" ? "completed" : "unfinished" }
}

async function readWork(client: Client, id: string, directory: string): Promise<Work> {
  const all = await messagesOf(client, id)
  const stored = all.filter((message) => !startsNoTurn(message))
  const newest = stored.at(-1)
  const time: { created?: number; completed?: number } = newest?.info.time ?? {}
  return {
    messages: readMessages(stored, directory),
    ...endingOf(newest),
    inTool: newest?.parts.some((part) => part.type === "tool" && part.state.status === "running") ?? false,
    lastActiveAt: time.completed ?? time.created ?? 0,
  }
}

const EDITING_TOOLS = ["edit", "write", "apply_patch"]
/** Stands in for a call to a tool that does not exist. */
const PLACEHOLDER_TOOL = "invalid"

const permissionOf = (tool: string): string => (EDITING_TOOLS.includes(tool) ? "edit" : tool)

const agentOf = ({ name, mode, hidden = false, model, permission }: Agent): AgentInfo => ({
  name,
  mode,
  hidden,
  model: model ? `${model.providerID}/${model.modelID}` : undefined,
  rules: permission,
})

const serverOf = (name: string): Offer["servers"][number] => ({
  name,
  permission: serverPermission(name),
  resources: { permission: "read", pattern: `mcp:${name}:*` },
})

async function readOffer({ client, agents }: HostV1): Promise<Offer> {
  const [allAgents, tools, servers, { providers }, config] = await Promise.all([
    agents(),
    dataOf<string[]>(client.tool.ids()),
    dataOf<Record<string, { status: string }>>(client.mcp.status()),
    dataOf<{ providers: { id: string; models: object }[] }>(client.config.providers()),
    dataOf<Config>(client.config.get()),
  ])
  return {
    agents: allAgents.map(agentOf),
    tools: tools.filter((name) => name !== PLACEHOLDER_TOOL).map((name) => ({ name, permission: permissionOf(name) })),
    servers: Object.entries(servers).flatMap(([name, { status }]) => (status === "connected" ? [serverOf(name)] : [])),
    models: providers.flatMap(({ id, models }) => Object.keys(models).map((model) => `${id}/${model}`)),
    permissions: {
      task: "task",
      writing: ["edit", "bash"],
      checks: ["external_directory", "doom_loop"],
      primaryOnly: config.experimental?.primary_tools ?? [],
    },
  }
}
