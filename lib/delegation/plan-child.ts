// Turns a request for a child into what it will run with: never more than its parent has.

import { Refusal } from "../common/errors.ts"
import { coversAgent } from "../config/resolve.ts"
import type { Settings } from "../config/schema.ts"
import type { Rule } from "../host/permissions.ts"
import { nameInForce, type OtherTools, secondName } from "../transcript/tool-names.ts"
import { choose, NAME_CHARS } from "./choose.ts"
import type { AgentInfo, Capability, Launch, Offer, ParentSession } from "./port.ts"
import { actionFor, allowsAny, stricterOf } from "./rules.ts"

export const SPAWN_TOOL = "spawn_agent"
export const SPAWN_NAMES = [SPAWN_TOOL, secondName(SPAWN_TOOL)]

/** What we ask the host about for a spawn that `subagents.validation` wants approved. The adapter adds an `ask` rule for it. */
export const NEEDS_APPROVAL = "a child that needs approval"

export type Clearance = { permission: string; pattern: string; asks: boolean }

export type SpawnRequest = {
  name: string
  prompt: string
  agent?: string
  systemPrompt?: string
  tools?: readonly string[]
  servers?: readonly string[]
  model?: string
}

export type ChildPlan = Launch & {
  /** What it really gets. */
  tools: string[]
  servers: string[]
  /** What was asked for, and is denied to the parent or the child's agent. */
  withheld: string[]
  /** The permissions to obtain before it starts, and whether the rules have the user asked for each. */
  clearances: Clearance[]
}

export type SpawnEnvironment = {
  offer: Offer
  parent: ParentSession
  agent: string
  settings: Settings["subagents"]
  otherTools?: OtherTools
}

const DEFAULT_AGENTS = ["general", "explore"]
const HARMLESS_TOOLS = ["read", "grep", "glob"]
const OWN_TOOLS = [SPAWN_TOOL, "recall", "compress"].flatMap((tool) => [tool, secondName(tool)])
/** Only its prompt keeps this agent's shell from writing, and a child does not get that prompt. */
const READ_ONLY_AGENT = "plan"

const reportRequest = (chars: number): string =>
  `You are a sub-agent. Work alone on the task you are given. Only your last message is passed on, so make it a Markdown report with the sections Results, Observations and Recommendations, in under ${chars} characters if you can.`

function chooseAgent(name: string | undefined, { agents, permissions }: Offer, rules: readonly Rule[]): AgentInfo {
  const permitted = agents.filter(
    (agent) => agent.mode !== "primary" && !agent.hidden && actionFor(permissions.task, agent.name, rules) !== "deny",
  )
  const fallback = DEFAULT_AGENTS.find((each) => permitted.some((agent) => agent.name === each))
  return choose("agent", name ?? fallback ?? "general", permitted)
}

/** A model's own id will do where only one provider has it. */
function chooseModel(name: string, models: readonly string[]): string {
  const [only, another] = models.filter((model) => model.endsWith(`/${name}`))
  if (only && !another && !models.includes(name)) return only
  return choose(
    "model",
    name,
    models.map((model) => ({ name: model })),
  ).name
}

const ruleFor = (permission: string, allowed: boolean): Rule => ({
  permission,
  pattern: "*",
  action: allowed ? "allow" : "deny",
})

/** Allows only what was picked. Naming tools and no servers leaves the servers out. */
function limitsOf(offer: Offer, picked: { tools?: Capability[]; servers?: Capability[] }): Rule[] {
  const { tools = offer.tools, servers = picked.tools ? [] : offer.servers } = picked
  // `git_*` also matches the tools of a server named `git_hub`, so the longer name must have the last word.
  const allServers = offer.servers.toSorted((a, b) => a.permission.length - b.permission.length)
  const isPicked = (permission: string): boolean => tools.some((tool) => tool.permission === permission)
  return [
    ruleFor("*", !picked.tools),
    ...allServers.map((server) => ruleFor(server.permission, servers.includes(server))),
    ...offer.tools.map(({ permission }) => ruleFor(permission, isPicked(permission))),
    ...offer.permissions.checks.map((permission) => ruleFor(permission, true)),
    ...allServers.flatMap((server): Rule[] =>
      server.resources && !servers.includes(server) ? [{ ...server.resources, action: "deny" }] : [],
    ),
  ]
}

export function planChild(
  request: SpawnRequest,
  { offer, parent, agent: caller, settings, otherTools }: SpawnEnvironment,
): ChildPlan {
  const { name, prompt } = request
  const parentAgent = offer.agents.find((agent) => agent.name === caller)
  if (parent.isChild || !parentAgent || parentAgent.mode === "subagent") {
    throw new Refusal("Only a primary agent can spawn. Do the work yourself.")
  }
  if (!name || !prompt) throw new Refusal(`spawn needs a ${name ? "prompt" : "name"} that is not empty.`)
  if (name.length > NAME_CHARS) throw new Refusal(`A name may have ${NAME_CHARS} characters at most.`)

  const { task, writing, primaryOnly } = offer.permissions
  const parentRules = [...parentAgent.rules, ...parent.rules]
  const agent = chooseAgent(request.agent, offer, parentRules)
  const model = request.model ? chooseModel(request.model, offer.models) : (agent.model ?? parent.model)
  // Another plugin's `recall` or `compress` is a tool like any other, but no child delegates.
  const own = OWN_TOOLS.filter((tool) => tool === SPAWN_TOOL || !otherTools?.has(tool))
  const never = [task, ...own, ...primaryOnly]
  const usable = offer.tools.filter(({ permission }) => !never.includes(permission))
  const picked = {
    tools: request.tools?.map((tool) => choose("tool", tool, usable)),
    servers: request.servers?.map((server) => choose("MCP server", server, offer.servers)),
  }
  // A child that is pruned needs `recall`, whichever tools were picked.
  const recall = coversAgent(settings, agent.name) ? nameInForce("recall", otherTools) : undefined
  const limits = [
    ...limitsOf(offer, picked),
    ...own.map((tool) => ruleFor(tool, tool === recall)),
    ...[task, ...primaryOnly, ...(caller === READ_ONLY_AGENT ? writing : [])].map((barred) => ruleFor(barred, false)),
  ]
  const rules = stricterOf(stricterOf(parentRules, agent.rules), limits)

  const namesOf = (all: readonly Capability[], allowed: boolean): string[] =>
    all.filter(({ permission }) => allowsAny(permission, rules) === allowed).map((each) => each.name)
  const [tools, servers] = [namesOf(usable, true), namesOf(offer.servers, true)]
  const harmless = tools.every((tool) => HARMLESS_TOOLS.includes(tool)) && !servers.length && model === parent.model
  const needsApproval = settings.validation === "manual" || (settings.validation === "selective" && !harmless)
  const clearance = (permission: string, pattern: string): Clearance => ({
    permission,
    pattern,
    asks: actionFor(permission, pattern, parentRules) === "ask",
  })
  return {
    name,
    prompt,
    agent: agent.name,
    model,
    variant: model === parent.model && !agent.model ? parent.variant : undefined,
    rules,
    system: [request.systemPrompt, reportRequest(settings.reportChars)].filter(Boolean).join("\n\n"),
    tools,
    servers,
    withheld: namesOf([...(picked.tools ?? []), ...(picked.servers ?? [])], false),
    clearances: [
      clearance(nameInForce(SPAWN_TOOL, otherTools), needsApproval ? NEEDS_APPROVAL : "*"),
      clearance(task, agent.name),
    ],
  }
}
