// Writes dcp.schema.json and the configuration pages from the schema. Run it with `npm run reference`.

import { writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { z } from "zod"
import { DCP_KEYS, fileSchema } from "../lib/config/dcp-keys.ts"
import { bare, fieldsUnder, MAX_GLOB_CHARS, MAX_PROSE_CHARS, shapeOf } from "../lib/config/fields.ts"
import { MAX_FILE_KB } from "../lib/config/files.ts"
import { MAX_DEPTH } from "../lib/config/jsonc.ts"
import { MAX_PROBLEMS } from "../lib/config/load.ts"
import { settingsSchema } from "../lib/config/schema.ts"
import * as kept from "../lib/log/files.ts"
import { MAX_MESSAGE_CHARS } from "../lib/log/log.ts"

const code = (text: string): string => `\`${text}\``

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")
}

function valuesOf(field: z.ZodType): string {
  const type = bare(field)
  if (type instanceof z.ZodEnum) return type.options.map((word) => code(`"${word}"`)).join(", ")
  if (type instanceof z.ZodNumber) {
    if (!type.isInt) return `number ≥ ${type.minValue}`
    return type.maxValue === Number.MAX_SAFE_INTEGER
      ? `integer ≥ ${type.minValue}`
      : `${type.minValue} to ${type.maxValue}`
  }
  if (type instanceof z.ZodUnion && type.options[0] instanceof z.ZodBoolean) return "boolean or names"
  const names: Record<string, string> = { array: "globs", union: 'tokens or `"N%"`', record: "object", string: "text" }
  return names[type.def.type] ?? type.def.type
}

const isSection = (field: z.ZodType): boolean => bare(field) instanceof z.ZodObject

function settingsTable(fields: [readonly string[], z.ZodType][], unset = "built in"): string {
  const rows = fields
    .filter(([, field]) => !isSection(field))
    .map(([path, field]) => {
      const fallback = JSON.stringify(field.parse(undefined))
      return [code(path.join(".")), valuesOf(field), fallback ? code(fallback) : unset, field.description ?? ""]
    })
  return table(["Key", "Values", "Default", "Meaning"], rows)
}

function settingsTables(): string {
  const fields = Object.entries(shapeOf(settingsSchema))
  const sections = fields
    .filter(([, field]) => isSection(field))
    .map(([key, field]) => `### ${key}\n\n${field.description}\n\n${settingsTable(fieldsUnder(field, [key]))}`)
  return [settingsTable(fields.map(([key, field]) => [[key], field])), ...sections].join("\n\n")
}

function agentKeys(): string {
  const { compress, ...whole } = shapeOf(settingsSchema.shape.agents.unwrap().valueType)
  const limits = Object.keys(shapeOf(compress as z.ZodType)).map((key) => `compress.${key}`)
  return [...Object.keys(whole), ...limits].map(code).join(", ")
}

function dcpTable(idle: boolean, heading: string): string {
  const keys = [...DCP_KEYS].filter(([, key]) => Boolean(key.idle) === idle)
  return table(
    ["Key", heading],
    keys.map(([name, key]) => [code(name), key.explanation]),
  )
}

const GENERATED = "<!-- Written by `npm run reference`. Edit lib/config or scripts/generate-reference.ts instead. -->"

const configurationPage = (): string => `${GENERATED}

# Configuration

No configuration is needed. To change something, write only that in \`dcp.jsonc\` and restart OpenCode. \`/dcp doctor\`
shows the settings in force and the file that each came from.

\`\`\`jsonc
{
  "protectedTools": ["memory_*"],
  "protectedFilePatterns": ["docs/decisions/**", "*.sql"],
  "agents": { "plan": { "strategies": { "stale": { "enabled": false } } } }
}
\`\`\`

For completion in an editor, set \`$schema\` to the path of this package's [dcp.schema.json](../dcp.schema.json).

## Where it is read

Each layer goes over the one before:

1. \`$XDG_CONFIG_HOME/opencode/\`, by default \`~/.config/opencode/\`
2. \`$OPENCODE_CONFIG_DIR\`
3. The nearest \`.opencode/\`, from the working directory upwards, that holds \`dcp.jsonc\`, \`dcp.json\` or \`dcp-prompts/\`
4. The plugin's options in opencode.json, with the same keys: \`"plugin": [["<the plugin>", { "debug": true }]]\`

In each folder \`dcp.json\` is read, then \`dcp.jsonc\`. Objects merge and lists add up, so no layer can remove another's
protected tools or files.

Files are UTF-8. Both names allow comments, trailing commas and a byte-order mark. Letter case and surrounding spaces
do not matter in keys, choices, globs or the names of agents and models.

## Settings

${settingsTables()}

## Settings for one agent

An entry under \`agents\` goes over the general settings of every layer while that agent is in use, and its lists add to
theirs. It takes ${agentKeys()}. A sub-agent's entry counts only where \`subagents.prune\` covers it.

## Settings for one model

Secateur infers what it needs of a model from OpenCode's listing and from its name, and \`/dcp doctor\` shows the result.
An entry under \`models\` corrects that. In its key, \`*\` matches slashes too.

\`\`\`jsonc
{
  "models": {
    "ollama/*": { "window": 32768 },
    "azure/my-deployment": { "reasoning": "bound", "cacheMinutes": 60, "prices": { "input": 4, "output": 20 } },
    "*kimi*": { "enabled": false }
  }
}
\`\`\`

${settingsTable(fieldsUnder(settingsSchema.shape.models.unwrap().valueType), "inferred")}

What a provider [shows by refusing a request](limits.md#refused-requests) goes over these, until you change \`window\` or
\`reasoning\`.

## Globs

\`*\` stays within a name, \`**\` crosses folders, and \`?\`, \`[abc]\` and \`{a,b}\` work as in a shell. Dot files match. A
backslash is a path separator. Negation with \`!\` is refused. Where a glob can be read two ways, both readings protect.

| File glob | Protects |
| --- | --- |
| \`*.md\` | Markdown files in any folder |
| \`src/*.ts\` | TypeScript files directly in any \`src\` folder, but not one above the project |
| \`docs\`, \`docs/\`, \`docs/**\` | Everything in a \`docs\` folder |
| \`/etc/**\`, \`C:/notes/**\`, \`~/notes/**\`, \`../common/**\` | Files outside the project |

## Mistakes

A bad value or an unknown key gets a message that names the file, the key and what was expected. The rest still applies.

Some mistakes may have cost you a protection. Until they are mended nothing new is cut, and \`/dcp stats\` says why:

- a file that cannot be read or parsed, or is past a limit;
- a bad value for a protection or an off switch, such as \`"protectedTools": "bash"\` or \`"enabled": "no"\`;
- such a key misspelt, at the wrong level, or inside a misspelt or malformed section;
- such a switch set twice in one file, to different values.

## Limits

A file may have ${MAX_FILE_KB} kB and ${MAX_DEPTH} levels of nesting, a glob ${MAX_GLOB_CHARS} characters and a prompt ${MAX_PROSE_CHARS}. The first ${MAX_PROBLEMS} mistakes
are shown.

## Debug log

\`"debug": true\` writes under \`logs/dcp/\` in the first folder above. Only you can read the files. Days are in UTC.

| Path | Holds | Bounds |
| --- | --- | --- |
| \`daily/YYYY-MM-DD.log\` | One event a line | ${MAX_MESSAGE_CHARS} characters a message. At ${kept.MAX_LOG_MB} MB the file replaces that day's \`.log.1\` and starts again |
| \`context/<session>/*.request.json\` | Pruned requests, with their content | The newest ${kept.SNAPSHOTS_PER_SESSION} a session, and ${kept.MAX_SNAPSHOTS} or ${kept.ALL_SNAPSHOTS_MB} MB in all. A request over ${kept.MAX_SNAPSHOT_MB} MB is skipped |

While \`debug\` is on, files with these names are removed after ${kept.KEEP_DAYS} days. A session's snapshots go when it is deleted,
whether or not \`debug\` is on.
`

const fromDcpPage = (): string => `${GENERATED}

# Coming from DCP

Replace \`@tarquinen/opencode-dcp\` with this plugin in opencode.json, and keep your \`dcp.jsonc\`. It is read from the same
places, and the keys of DCP 1.x, 2.x and 3.1 are accepted. A key that is not on this page keeps its name and purpose: see
[Configuration](configuration.md).

## What differs

| | DCP | Here |
| --- | --- | --- |
| Old content | Goes when the model compresses it | Also goes by \`strategies.stale\` |
| Getting content back | The model cannot | The model calls \`recall\` |
| Calls of \`write\`, \`edit\` and \`todowrite\` | Protected by default | Cut once outdated, unless they are in \`protectedTools\` |
| \`pruneNotificationType\` | \`"chat"\` by default | \`"toast"\` by default |
| \`compress.maxContextLimit\` | 100000 by default | Unset by default |

Cuts are made in batches, when they pay; \`"schedule": "eager"\` makes them at once. The debug log has the same place and
line format, and daily logs older than ${kept.KEEP_DAYS} days are removed, DCP's included.

A tool listed under one strategy's \`protectedTools\` is spared by that strategy alone. To keep it from \`stale\` as well,
list it in the top-level \`protectedTools\`.

## Keys that are translated

Where one file has both DCP's key and ours, ours wins.

${dcpTable(false, "Here")}

## Keys that have no meaning here

They may stay in the file with any value. \`/dcp doctor\` lists the ones that you use.

${dcpTable(true, "Why")}

## Custom prompts

With \`experimental.customPrompts\`, overrides are read from \`dcp-prompts/overrides/\` in each configuration folder, the
project's winning. \`prompts.system\` and \`prompts.reminder\` in a configuration file win over them. DCP's other four
prompt files have no counterpart.

An override is sent as written. If yours describes DCP's message ids or the arguments of its \`compress\` tool, reword or
remove it: this plugin's differ.
`

function jsonSchema(): string {
  const schema = z.toJSONSchema(fileSchema, { io: "input", target: "draft-7" })
  return `${JSON.stringify({ title: "Secateur configuration", ...schema, allowComments: true, allowTrailingCommas: true }, null, 2)}\n`
}

/** The text of each generated file, by its path in the repository. */
export function referenceFiles(): Record<string, string> {
  return {
    "dcp.schema.json": jsonSchema(),
    "docs/configuration.md": configurationPage(),
    "docs/from-dcp.md": fromDcpPage(),
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(referenceFiles()))
    writeFileSync(new URL(`../${path}`, import.meta.url), text)
}
