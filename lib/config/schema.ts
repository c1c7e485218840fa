// Every setting, with its default and meaning: the source of the types, the JSON Schema and the reference page.

import { z } from "zod"
import type { Strategy } from "../strategies/strategy.ts"
import { STRATEGIES, STRATEGY_NAMES, type StrategyName } from "../strategies/table.ts"
import {
  choice,
  flag,
  globs,
  limit,
  MAX_GLOB_CHARS,
  prose,
  restraint,
  section,
  whole,
  withoutDefaults,
} from "./fields.ts"

const tools = (description: string): z.ZodDefault<z.ZodArray<z.ZodString>> => restraint(globs(description))

type StrategyFields = { enabled: ReturnType<typeof flag>; protectedTools: ReturnType<typeof tools> }
type StrategySection<Own> = ReturnType<typeof section<StrategyFields & Own>>

/** Every strategy has these two settings, and some have their `own` as well. */
const strategy = <Own extends z.ZodRawShape>({ title, description }: Strategy, own: Own): StrategySection<Own> =>
  section(title, {
    enabled: restraint(flag(true, description)),
    protectedTools: tools("Tools that this strategy spares, as globs."),
    ...own,
  })

const everyStrategy = Object.fromEntries(
  STRATEGY_NAMES.map((name) => [name, strategy(STRATEGIES[name], {})]),
) as Record<StrategyName, StrategySection<Record<never, never>>>

/** What an entry under `agents` may override. */
const pruning = {
  enabled: restraint(flag(true, "Whether the plugin prunes at all.")),
  schedule: choice(
    ["cost", "eager"],
    "When cuts are made. `cost` makes them in batches, when that pays or the window needs it. `eager` makes them at once, which can raise the bill on a provider that caches.",
  ),
  tidy: restraint(
    flag(
      true,
      "Whether new tool results are sent without colour codes, padding and lines that the request already shows.",
    ),
  ),
  protectedTools: tools("Tools whose calls are never cut, as globs."),
  protectedFilePatterns: restraint(globs("Files whose reads, writes and edits are never cut, as globs.")),
  strategies: section("The rules that propose cuts.", {
    ...everyStrategy,
    purgeErrors: strategy(STRATEGIES.purgeErrors, { turns: whole(4, 0, "Model steps to wait after the failure.") }),
    stale: strategy(STRATEGIES.stale, {
      hints: flag(true, "Markers quote a few lines of what was cut, such as declarations, headings and errors."),
    }),
  }),
  turnProtection: section("Spares recent calls from every strategy.", {
    enabled: restraint(flag(false, "Whether recent calls are spared.")),
    turns: restraint(whole(4, 0, "How many of the newest model steps count as recent.")),
  }),
  manualMode: section("Leaves compression to you.", {
    enabled: restraint(flag(false, "The model gets no reminders, and compresses only when you ask.")),
    automaticStrategies: restraint(flag(true, "Whether the strategies, `stale` included, still run in manual mode.")),
  }),
}

const compressLimits = {
  maxContextLimit: limit
    .optional()
    .describe(
      "Past this size, cuts are made even if they do not pay yet, and files in use go too. If that cannot keep the context under it, the model is reminded to compress. Unset, it forces no cut, and the reminder comes at 70% of the window.",
    ),
  modelMaxLimits: z
    .record(z.string('a key such as "provider/model"').regex(/.\/./), limit)
    .default({})
    .describe("`maxContextLimit` for single models, keyed by `provider/model`."),
  nudgeFrequency: whole(5, 1, "Model steps between reminders. The gap grows when they are ignored."),
  reminders: flag(true, "Whether the model is ever reminded to compress."),
  protectedTools: tools("Tools whose results are carried through a summary whole, as globs."),
}

const agentSchema = withoutDefaults(
  z.strictObject({ ...pruning, compress: section("Limits of the `compress` tool.", compressLimits) }),
)

const price = (what: string): z.ZodOptional<z.ZodNumber> =>
  z.number("dollars per million tokens, 0 or more").min(0).optional().describe(`Dollars per million tokens ${what}.`)

const modelSettingsSchema = withoutDefaults(
  z.strictObject({
    enabled: restraint(flag(true, "Whether the plugin prunes while this model is in use.")),
    reasoning: choice(
      ["optional", "required", "bound"],
      "`optional`: an old step may be sent without its reasoning. `required`: a step that stays keeps it. `bound`: it is valid only while everything before it is unchanged.",
    ),
    window: whole(1000, 1000, "Tokens in the model's window."),
    cacheMinutes: z
      .number("a number of minutes, 0.1 or more")
      .min(0.1)
      .describe("Minutes for which the provider keeps an unused prompt cache."),
    prices: section("Replace the listed prices, and any tiers. They count only where `input` is known and above 0.", {
      input: price("of input"),
      output: price("of output"),
      cacheRead: price("read from the cache"),
      cacheWrite: price("written to the cache"),
    }),
  }),
)

const { enabled, ...pruningRules } = pruning

export const settingsSchema = z.strictObject({
  enabled,
  debug: flag(false, "Write a daily log and snapshots of pruned requests. Snapshots hold conversation content."),
  ...pruningRules,
  pruneNotification: choice(["detailed", "minimal", "off"], "How much the notice of a batch of cuts says."),
  pruneNotificationType: choice(["toast", "chat"], "Where that notice goes. `chat` stores it in the session."),
  commands: section("The `/dcp` commands.", {
    enabled: flag(true, "Whether the commands are registered."),
    protectedTools: tools("Tools that `/dcp sweep` spares, as globs."),
  }),
  compress: section("The `compress` tool, with which the model summarises or drops calls itself.", {
    permission: restraint(choice(["allow", "ask", "deny"], "Whether the model may use the tool. `deny` removes it.")),
    ...compressLimits,
    showCompression: flag(false, "Show the model's summary in the notice."),
  }),
  prompts: section("Rewordings of what the plugin tells the model.", {
    system: prose("Replaces the note added to the system prompt."),
    reminder: prose("Replaces the reminder to compress."),
  }),
  subagents: section("Pruning in sub-agents, and the `spawn_agent` tool.", {
    prune: z
      .union([z.boolean(), z.array(z.string("an agent's name").trim().min(1))], "true, false or a list of agents")
      .default(false)
      .describe("Which sub-agents are pruned: all, none, or those of the listed agents."),
    spawn: flag(false, "Register `spawn_agent`. It costs tokens on every request."),
    validation: choice(
      ["selective", "auto", "manual"],
      "When a spawn needs your approval. `selective`: unless the child has only read, grep and glob, on the parent's model. `auto`: never. `manual`: always.",
    ),
    maxChildren: whole(15, 0, "Children per session, finished ones included."),
    reportChars: whole(5000, 1, "Characters of a child's report that the parent gets at once. `recall` has the rest."),
    approvalSeconds: whole(60, 1, "Seconds to wait for your approval before the spawn is cancelled.", 86_400),
    idleSeconds: whole(300, 1, "Seconds without activity before a child is cancelled.", 86_400),
  }),
  agents: z
    .record(z.string("an agent's name").min(1), agentSchema)
    .default({})
    .describe("Overrides for single agents, keyed by the agent's name."),
  models: z
    .record(
      z
        .string('a glob of models, such as "ollama/*"')
        .max(MAX_GLOB_CHARS)
        .regex(/^\s*[^!\s]/),
      modelSettingsSchema,
    )
    .default({})
    .describe(
      "Corrections to what is inferred of models, keyed by a glob of `provider/model` or of the model's name alone. Where several match, the later wins.",
    ),
})

/** The settings in force, with every default filled in. */
export type Settings = z.output<typeof settingsSchema>

export type ModelSettings = z.output<typeof modelSettingsSchema>

/** A count of tokens, or a share of the window such as `"70%"`. */
export type Limit = z.output<typeof limit>

export const DEFAULT_SETTINGS: Settings = settingsSchema.parse({})
