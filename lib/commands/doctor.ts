// `/dcp doctor`: the settings in force, what is known of the model, and any problem.

import { cacheLifetime, hasCache, keepsBreaking } from "../billing/cache.ts"
import { LOOKUP_MS, within } from "../common/async.ts"
import { oneLine, quoted } from "../common/escape.ts"
import { counted, formatTokens, paragraphs, sentence } from "../common/format.ts"
import type { Config } from "../config/load.ts"
import { LOCAL_CACHE_LIFETIME, MINUTE } from "../providers/caching.ts"
import type { Model } from "../providers/model.ts"
import { isManual, whyPaused } from "../pruning/input.ts"
import type { Engine } from "../session/engine.ts"
import type { SessionView } from "../session/view.ts"
import { STRATEGY_NAMES } from "../strategies/table.ts"
import { nameInForce, secondName } from "../transcript/tool-names.ts"
import type { Command } from "./command.ts"
import { pinList } from "./pins.ts"
import { problemLines, problemsOf, stoppageOf } from "./status.ts"

type DoctorReport = {
  problems: string[]
  session: {
    agent: string
    /** Why nothing is cut, if nothing is. */
    paused?: string
    schedule: string
    strategies: string[]
    tools: string[]
    manual: boolean
    pins: string[]
  }
  /** Absent until the session has a model. */
  model?: Model & { caches: boolean; hits: number; lifetimeMinutes: number; lessonsFile: string }
  sources: Config["sources"]
  notes: string[]
  log: { enabled: boolean; path: string }
}

const VALUE_CHARS = 200

function unknownAgents({ settings }: Config, names: readonly string[] | undefined): string[] {
  if (!names) return []
  const known = new Set(names.map((name) => name.trim().toLowerCase()))
  const { prune } = settings.subagents
  return Object.entries({ agents: Object.keys(settings.agents), subagents: Array.isArray(prune) ? prune : [] }).flatMap(
    ([key, named]) =>
      named
        .filter((name) => !known.has(name.toLowerCase()))
        .map(
          (name) => `The settings under ${key} name ${quoted(name)}, but the agents are: ${oneLine(names.join(", "))}.`,
        ),
  )
}

function renamedTools({ host, toolTokens, stoodDown }: Engine): string[] {
  const taken = stoodDown() ? [] : Object.keys(toolTokens).filter((tool) => host.others?.tools.has(tool))
  return taken.map((tool) => `Another plugin has a tool called ${tool}, so Secateur's is called ${secondName(tool)}.`)
}

function unstablePrefix({ host }: Engine, { input }: SessionView): string[] {
  if (!keepsBreaking(input.billing.cache)) return []
  const plugins = host.others?.names.length
    ? ` Your other plugins are: ${oneLine(host.others.names.join(", "), 300)}.`
    : ""
  return [
    `The prompt cache keeps missing on requests that Secateur did not change. Something else keeps changing the prefix of each request, or the provider caches unreliably.${plugins}`,
  ]
}

function doctorReport(
  engine: Engine,
  view: SessionView,
  agents: string[] | undefined,
  limitations: readonly string[],
): DoctorReport {
  const { config, log } = engine
  const { input } = view
  const { settings, model, canCall, state, billing } = input
  const lifetimeMinutes = Math.round(cacheLifetime(model, billing.cache) / MINUTE)
  return {
    problems: [
      ...problemsOf(engine, view.sessionID),
      ...unknownAgents(config, agents),
      ...unstablePrefix(engine, view),
    ],
    session: {
      agent: input.agent,
      paused: stoppageOf(engine) ? "see above" : whyPaused(input),
      schedule: settings.schedule,
      strategies: STRATEGY_NAMES.filter((name) => settings.strategies[name].enabled),
      tools:
        view.leftAlone || engine.stoodDown()
          ? []
          : Object.entries(canCall).flatMap(([tool, offered]) =>
              offered ? [nameInForce(tool, input.otherTools)] : [],
            ),
      manual: isManual(input),
      pins: state.pins,
    },
    model: model.id
      ? {
          ...model,
          caches: hasCache(model, billing.cache),
          hits: billing.cache.hits,
          lifetimeMinutes,
          lessonsFile: engine.store.pathOf("model", model.id),
        }
      : undefined,
    sources: config.sources,
    notes: [...config.notes, ...renamedTools(engine), ...limitations],
    log: { enabled: log.enabled, path: log.path() },
  }
}

const PRICE: Intl.NumberFormatOptions = { style: "currency", currency: "USD", maximumFractionDigits: 4 }

const price = (dollars: number): string => (dollars > 0 ? dollars.toLocaleString("en-US", PRICE) : "unknown")

const CACHE_KINDS = { breakpoints: "A cut rewrites all of it.", prefix: "A cut rewrites it from that point on." }

function lessonLines({ lessons, lessonsFile }: NonNullable<DoctorReport["model"]>): string[] {
  const { length, bindsReasoning, mediaCount, mediaBytes, cacheLifetime: lifetime } = lessons ?? {}
  const learnt = [
    length && `the window holds at most ${formatTokens(length.window)} tokens`,
    bindsReasoning && "reasoning is refused once anything before it has changed",
    mediaCount && `a request may hold ${counted(mediaCount, "image")}`,
    mediaBytes && `a request may hold ${(mediaBytes / 1e6).toFixed(1)} MB of images`,
    lifetime && "the cache lasts longer than is usual",
  ].filter(Boolean)
  if (learnt.length === 0) return []
  return [`Learnt from the provider: ${learnt.join("; ")}.`, `To forget that, delete ${oneLine(lessonsFile)}`]
}

function modelLines(model: DoctorReport["model"]): (string | false)[] {
  if (!model) return ["Model: known after the first request."]
  const { id, window, usable, hostCompacts, local, tiers, cache, hits, lifetimeMinutes, reasoning } = model
  const lasts = model.cacheLifetime === LOCAL_CACHE_LIFETIME ? "until it is replaced" : `${lifetimeMinutes} min`
  return [
    `Model: ${oneLine(id)}`,
    `Window: ${window > 0 ? `${formatTokens(window)} tokens, ${hostCompacts ? "compacted at" : "kept below"} ${formatTokens(usable)}` : "unknown"}`,
    local && "Prices: none, as it is a local server. Cuts are weighed in time.",
    !local && tiers.length === 0 && "Prices: unknown, so usual ratios are assumed and savings are in tokens.",
    ...tiers.map(
      ({ above, input, output, cacheRead, cacheWrite }) =>
        `Per million${above > 0 ? `, above ${formatTokens(above)}` : ""}: ${price(input)} in, ${price(output)} out, ${price(cacheRead)} cache read, ${price(cacheWrite || input)} cache write`,
    ),
    model.caches
      ? `Cache: ${hits > 0 ? "seen working" : "assumed"}, taken to last ${lasts}. ${CACHE_KINDS[cache]}`
      : "Cache: none, by the usage that the provider reports.",
    reasoning === "bound" && "A cut costs this model its earlier reasoning, so cuts within a turn are rare.",
    ...lessonLines(model),
  ]
}

function settingLines({ files, settings }: Config["sources"]): string[] {
  if (files.length === 0) return ["Settings: all defaults. No dcp.jsonc was found."]
  const linesOf = (file: string): string[] => {
    const own = settings.filter((setting) => setting.file === file)
    const lines = own.map(({ key, value }) => `- ${key}: ${oneLine(JSON.stringify(value), VALUE_CHARS)}`)
    return [`From ${file}:`, ...(lines.length > 0 ? lines : ["- nothing in force that is not a default"])]
  }
  return [...files.flatMap(linesOf), "All other settings are defaults."]
}

function doctorText({ problems, session, model, sources, notes, log }: DoctorReport): string {
  const { agent, paused, schedule, strategies, tools, manual, pins } = session
  return paragraphs(
    problems.length > 0 ? problemLines(problems) : "Secateur found no problems.",
    [
      paused ? `Pruning: paused. ${sentence(paused)}` : "Pruning: on",
      agent && `Agent: ${oneLine(agent)}`,
      `Schedule: ${schedule}${manual ? ", in manual mode" : ""}`,
      `Strategies: ${strategies.join(", ") || "none"}`,
      `Tools: ${tools.join(", ") || "none"}`,
      pins.length > 0 && `Pinned: ${pinList(pins)}`,
    ],
    modelLines(model),
    settingLines(sources),
    notes.map((note) => `Note: ${note}`),
    `Debug log (${log.enabled ? "on" : 'off; set "debug": true'}): ${oneLine(log.path)}`,
  )
}

export const doctor: Command = {
  name: "doctor",
  summary: "settings, model and problems",
  async run({ engine, host, sessionID }) {
    const agents = await within(LOOKUP_MS, "listing the agents", host.agentNames()).catch(() => undefined)
    return engine.withView(sessionID, (view) => doctorText(doctorReport(engine, view, agents, host.limitations)))
  },
}
