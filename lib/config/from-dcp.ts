// Turns DCP's keys and prompt files into the settings that their user meant.

import { join } from "node:path"
import { type Layer, layerOfText, type SettingEntry } from "./check.ts"
import { CUSTOM_PROMPTS, DCP_KEYS, DISCARD, EXTRACT } from "./dcp-keys.ts"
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

/** The layers with only this plugin's keys, weakest first. Within a layer, our own key wins over DCP's name for it. */
export function translateDcp(layers: readonly Layer[], folders: readonly string[]): Translation {
  const values = new Map<string, unknown>()
  const notes = new Map<string, string>()
  const toolsOff = (): boolean => values.get(DISCARD) === false && values.get(EXTRACT) === false

  const translated = layers.map((layer): Layer => {
    const wereOff = toolsOff()
    const implied: SettingEntry[] = []
    const own: SettingEntry[] = []
    for (const entry of layer.entries) {
      const key = entry.path.join(".")
      const dcp = DCP_KEYS.get(key)
      values.set(key, entry.value)
      if (!dcp) {
        if (key !== "$schema") own.push(entry)
        continue
      }
      if (dcp.becomes) implied.push({ path: dcp.becomes.split("."), value: entry.value })
      if (dcp.idle) notes.set(key, `${layer.file}: "${key}" has no meaning here. ${dcp.explanation}`)
      if ((key === DISCARD || key === EXTRACT) && entry.value === false)
        notes.set(DISCARD, `${layer.file}: "${key}": ${dcp.explanation}`)
    }
    if (toolsOff() !== wereOff) {
      const value = wereOff ? (values.get(PERMISSION) ?? "allow") : "deny"
      implied.push({ path: PERMISSION.split("."), value })
    }
    return { ...layer, entries: [...implied, ...own] }
  })

  const prompts = values.get(CUSTOM_PROMPTS) === true ? promptOverrides(folders) : { layers: [], notes: [] }
  return { layers: [...prompts.layers, ...translated], notes: [...notes.values(), ...prompts.notes] }
}
