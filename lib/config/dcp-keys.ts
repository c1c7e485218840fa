// The keys that only DCP has: what each becomes here, or why it has no meaning.
// Together with our own settings they make the schema of a configuration file.

import { z } from "zod"
import { fieldAt, flag, LIMIT, limit, type Path, restraint, restraints, section, shapeOf } from "./fields.ts"
import { settingsSchema } from "./schema.ts"

export type DcpKey = {
  field: z.ZodType
  explanation: string
  /** The setting that takes this key's value. */
  becomes?: string
  /** The key is accepted with any value, and changes nothing. */
  idle?: true
}

export const CUSTOM_PROMPTS = "experimental.customPrompts"
export const DISCARD = "tools.discard.enabled"
export const EXTRACT = "tools.extract.enabled"
/** The tools of DCP 2. Each has a `permission`, or in 2.0 an `enabled`. */
export const DCP_2_TOOLS = ["tools.distill", "tools.compress", "tools.prune"]

const idle = (explanation: string): DcpKey => ({ field: z.unknown().optional(), explanation, idle: true })

const renamed = (becomes: string, verb = "Sets"): DcpKey => ({
  field: fieldAt(settingsSchema, becomes.split(".")),
  explanation: `${verb} \`${becomes}\`.`,
  becomes,
})

const ONE_TOOL =
  'One tool, `compress`, both discards and extracts. Turning both off sets `compress.permission` to "deny"; turning one off changes nothing.'
const ONE_PERMISSION =
  'One tool, `compress`, does the work of all three. `compress.permission` becomes "ask" if any of them asks, "deny" if all are denied, and otherwise "allow".'
const NO_UPDATES = "The plugin never updates itself, and opens no network connection."
const NO_EARLY_REMINDERS = "There are no early reminders. The model is reminded only past `compress.maxContextLimit`."
const USER_TEXT_STAYS = "What you write is always kept whole."

export const DCP_KEYS: ReadonlyMap<string, DcpKey> = new Map(
  Object.entries({
    "tools.settings.protectedTools": renamed("protectedTools", "Adds to"),
    "tools.settings.nudgeEnabled": renamed("compress.reminders"),
    "tools.settings.nudgeFrequency": renamed("compress.nudgeFrequency"),
    "tools.settings.contextLimit": {
      ...renamed("compress.maxContextLimit"),
      // DCP 2.0 wrote the whole window as "model".
      field: z.union([limit, z.literal("model").transform(() => "100%")], LIMIT).optional(),
    },
    "tools.settings.modelLimits": renamed("compress.modelMaxLimits"),
    "tools.distill.showDistillation": renamed("compress.showCompression"),
    "tools.compress.showCompression": renamed("compress.showCompression"),
    ...Object.fromEntries(
      DCP_2_TOOLS.flatMap((tool): [string, DcpKey][] => [
        [
          `${tool}.permission`,
          { field: fieldAt(settingsSchema, ["compress", "permission"]), explanation: ONE_PERMISSION },
        ],
        [
          `${tool}.enabled`,
          { field: restraint(flag(true, "")), explanation: 'As a `permission` of "allow" or "deny".' },
        ],
      ]),
    ),
    "tools.extract.showDistillation": renamed("compress.showCompression"),
    [DISCARD]: { field: restraint(flag(true, ONE_TOOL)), explanation: ONE_TOOL },
    [EXTRACT]: { field: restraint(flag(true, ONE_TOOL)), explanation: ONE_TOOL },
    [CUSTOM_PROMPTS]: {
      field: flag(false, ""),
      explanation:
        "Reads `prompts.system` from `dcp-prompts/overrides/system.md`, and `prompts.reminder` from `context-limit-nudge.md` beside it.",
    },
    autoUpdate: idle(NO_UPDATES),
    showUpdateToasts: idle(NO_UPDATES),
    "experimental.allowSubAgents": renamed("subagents.prune"),
    "compress.mode": idle("The tool takes both ranges and single calls."),
    "compress.minContextLimit": idle(NO_EARLY_REMINDERS),
    "compress.modelMinLimits": idle(NO_EARLY_REMINDERS),
    "compress.iterationNudgeThreshold": idle(
      "A long turn alone brings no reminder; only the size of the context does.",
    ),
    "compress.nudgeForce": idle("There is one reminder, which `prompts.reminder` rewords."),
    "compress.summaryBuffer": idle("The limit applies to the whole request, summaries included."),
    "compress.flatSchema": idle("The tool's arguments are always flat."),
    "compress.protectUserMessages": idle(USER_TEXT_STAYS),
    "compress.protectTags": idle(USER_TEXT_STAYS),
  }),
)

type Shape = Record<string, z.ZodType>

function withField(shape: Shape, [key = "", ...rest]: Path, field: z.ZodType): Shape {
  if (rest.length === 0) return { ...shape, [key]: field }
  const parent = shape[key] ?? section("Accepted from DCP.", {})
  return { ...shape, [key]: section(parent.description ?? "", withField(shapeOf(parent), rest, field)) }
}

function fileShape(): Shape {
  let shape: Shape = { $schema: z.string("an address").optional(), ...settingsSchema.shape }
  for (const [key, { field, explanation, idle }] of DCP_KEYS) {
    const described = field.describe(`From DCP. ${idle ? "It has no meaning here. " : ""}${explanation}`)
    shape = withField(shape, key.split("."), restraints.has(field) ? restraint(described) : described)
  }
  return shape
}

export const fileSchema = z.strictObject(fileShape())
