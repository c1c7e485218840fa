// Loads the configuration from every layer, and says what is wrong with it and where each setting came from.

import { join } from "node:path"
import { oneLine } from "../common/escape.ts"
import { type Layer, layerOfFile, layerOfText, type SettingEntry } from "./check.ts"
import { configFolders, type Env, FILE_NAMES, isPresent } from "./files.ts"
import { translateDcp } from "./from-dcp.ts"
import { overlay, own } from "./resolve.ts"
import { DEFAULT_SETTINGS, type Settings } from "./schema.ts"

/** A setting in force that is not a default. A list has one of these for each file that adds to it. */
export type SettingSource = { key: string; value: unknown; file: string }

/** Every string but those in `settings` and `SettingSource.value` is one line, safe to show. */
export type Config = {
  settings: Settings
  /** One message for each bad value or unknown key. */
  problems: string[]
  /** Why nothing new may be cut: the first of the problems that may have dropped a protection or an off switch. */
  suspended: string | undefined
  /** What is worth knowing but not wrong, such as a key of DCP's that has no meaning here. */
  notes: string[]
  sources: { files: string[]; settings: SettingSource[] }
}

export type LoadOptions = {
  /** Where OpenCode was started. */
  directory: string
  env: Env
  /** The plugin's options in opencode.json. */
  options?: unknown
  /** A further file, which wins over those that are found. */
  file?: string
}

export const MAX_PROBLEMS = 50

const OPTIONS = "the plugin's options in opencode.json"

function settingsOf(layers: readonly Layer[]): Settings {
  const written: Record<string, unknown> = Object.create(null)
  for (const { path, value } of layers.flatMap((layer) => layer.entries)) {
    let parent = written
    for (const key of path.slice(0, -1)) {
      parent[key] ??= Object.create(null)
      parent = parent[key] as Record<string, unknown>
    }
    const key = path.at(-1) as string
    parent[key] = overlay(parent[key], value)
  }
  return overlay(DEFAULT_SETTINGS, written)
}

function sourcesOf(layers: readonly Layer[]): SettingSource[] {
  const inForce = new Map<string, SettingEntry & { file: string }>()
  for (const { file, entries } of layers) {
    for (const { path, value } of entries) {
      const id = JSON.stringify([path, Array.isArray(value) && file])
      inForce.set(id, { path, value: overlay(inForce.get(id)?.value, value), file })
    }
  }
  return [...inForce.values()]
    .filter(({ path, value }) =>
      Array.isArray(value) ? value.length > 0 : value !== path.reduce(own, DEFAULT_SETTINGS),
    )
    .map(({ path, value, file }) => ({ key: oneLine(path.join(".")), value, file: oneLine(file) }))
}

/** Never throws: whatever is wrong with a file is in `problems`, and the rest applies. */
export function loadConfig({ directory, env, options, file }: LoadOptions): Config {
  const folders = configFolders(directory, env)
  const found = folders.map((folder) => FILE_NAMES.map((name) => join(folder, name)).filter(isPresent))
  const read = [...found.flat(), ...(file ? [file] : [])].map(layerOfFile)
  const given = JSON.stringify(options ?? {})
  if (given !== "{}") read.push(layerOfText(OPTIONS, given))

  const { layers, notes } = translateDcp(read, folders)
  const twins = found.filter((files) => files.length > 1)
  const mistakes = layers.flatMap(({ file, mistakes }) =>
    mistakes.map(({ message, holds }) => ({ message: oneLine(`${file}: ${message}`), holds })),
  )
  const problems = mistakes.slice(0, MAX_PROBLEMS).map(({ message }) => message)
  if (mistakes.length > MAX_PROBLEMS) problems.push(`and ${mistakes.length - MAX_PROBLEMS} more`)

  return {
    settings: settingsOf(layers),
    problems,
    suspended: mistakes.find(({ holds }) => holds)?.message,
    notes: [
      ...twins.map((files) => `${files.join(" and ")} are both read. Where they differ, the second wins.`),
      ...notes,
    ].map((note) => oneLine(note)),
    sources: { files: layers.map(({ file }) => oneLine(file)), settings: sourcesOf(layers) },
  }
}
