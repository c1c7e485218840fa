// Turns DCP's keys and prompt files into the settings that their user meant.

import { join } from "node:path"
import { type Layer, layerOfText, type SettingEntry } from "./check.ts"
import { CUSTOM_PROMPTS, DCP_2_TOOLS, DCP_KEYS, DISCARD, EXTRACT } from "./dcp-keys.ts"
import type { Path } from "./fields.ts"
import { isPresent, PROMPTS_FOLDER, readText } from "./files.ts"

const PERMISSION = "compress.permission"

const PROMPT_FILES = { "system.md": "system", "context-limit-nudge.md": "reminder" }
const IDLE_PROMPT_FILES = ["compress-range.md", "compress-message.md", "turn-nudge.md", "iteration-nudge.md"]

type Translation = { layers: Layer[]; notes: string[] }

function promptLayer(file: string, prompt: string): Layer {
  const read = readText(file)
  // A prompt protects nothing, so losing one is no reason to stop pruning.
  if ("fault" in read) return { file, entries: [], mistakes: [{ message: `it ${read.fault}`, holds: false }] }
  const text = read.text.replaceAll("\r\n", "\n").trim()
  return layerOfText(file, text && JSON.stringify({ prompts: { [prompt]: text } }))
}

function promptOverrides(folders: readonly string[]): Translation {
  const present = (name: string): string[] =>
    folders.map((folder) => join(folder, PROMPTS_FOLDER, "overrides", name)).filter(isPresent)
  return {
    layers: Object.entries(PROMPT_FILES).flatMap(([name, prompt]) =>
      present(name).map((file) => promptLayer(file, prompt)),
    ),
    notes: IDLE_PROMPT_FILES.flatMap(present).map(
      (file) => `${file} has no meaning here. Only the system note and the reminder can be reworded.`,
    ),
  }
}

/** The `compress.permission` that the switches of DCP's own tools amount to, if any of them holds the model back. */
function impliedPermission(values: ReadonlyMap<string, unknown>): "ask" | "deny" | undefined {
  if (values.get(DISCARD) === false && values.get(EXTRACT) === false) return "deny"
  // DCP 2 left its own `compress` off unless it was switched on.
  const [distill, compress = "deny", prune] = DCP_2_TOOLS.map((tool) => {
    const enabled = values.get(`${tool}.enabled`)
    return values.get(`${tool}.permission`) ?? (enabled === undefined ? undefined : enabled ? "allow" : "deny")
  })
  const permissions = [distill, compress, prune]
  if (permissions.includes("ask")) return "ask"
  return permissions.every((permission) => permission === "deny") ? "deny" : undefined
}

/** The key of DCP's that an entry belongs to. An entry of a map, such as one model's limit, has one more part. */
const dcpKeyOf = (path: Path): string | undefined =>
  [path, path.slice(0, -1)].map((parts) => parts.join(".")).find((key) => DCP_KEYS.has(key))

/** The layers with only this plugin's keys, weakest first. Within a layer, our own key wins over DCP's name for it. */
export function translateDcp(layers: readonly Layer[], folders: readonly string[]): Translation {
  const values = new Map<string, unknown>()
  const notes = new Map<string, string>()

  const translated = layers.map((layer): Layer => {
    const permissionBefore = impliedPermission(values)
    const implied: SettingEntry[] = []
    const own: SettingEntry[] = []
    for (const entry of layer.entries) {
      const { path, value } = entry
      const key = dcpKeyOf(path) ?? path.join(".")
      const dcp = DCP_KEYS.get(key)
      values.set(key, value)
      if (!dcp) {
        if (key !== "$schema") own.push(entry)
        continue
      }
      if (dcp.becomes) {
        const target = [...dcp.becomes.split("."), ...path.slice(key.split(".").length)]
        // Two of DCP's switches stand for one of ours, which is on if either is.
        const isOn = implied.some((other) => other.value === true && other.path.join(".") === dcp.becomes)
        if (!isOn) implied.push({ path: target, value })
      }
      if (dcp.idle) notes.set(key, `${layer.file}: "${key}" has no meaning here. ${dcp.explanation}`)
      if ((key === DISCARD || key === EXTRACT) && value === false)
        notes.set(DISCARD, `${layer.file}: "${key}": ${dcp.explanation}`)
    }
    const permission = impliedPermission(values)
    if (permission !== permissionBefore) {
      implied.push({ path: PERMISSION.split("."), value: permission ?? values.get(PERMISSION) ?? "allow" })
    }
    return { ...layer, entries: [...implied, ...own] }
  })

  const prompts = values.get(CUSTOM_PROMPTS) === true ? promptOverrides(folders) : { layers: [], notes: [] }
  return { layers: [...prompts.layers, ...translated], notes: [...notes.values(), ...prompts.notes] }
}
