// Finds out whether a plugin that is listed before ours has a tool with one of our names. OpenCode 1 gives a name to
// the last plugin that claims it, and shows the others' tools only after it has taken ours. So this looks at their code.

import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { sep } from "node:path"
import { fileURLToPath } from "node:url"

/** The files of a plugin that the host has loaded, without its dependencies. */
function loadedFiles(spec: string): string[] {
  const root = spec.startsWith("file://")
    ? fileURLToPath(spec)
    : `node_modules/${/^@?[^@]*/.exec(spec)?.[0]}/`.replaceAll("/", sep)
  return Object.keys(createRequire(import.meta.url).cache).filter(
    (file) => file.includes(root) && !file.slice(file.lastIndexOf(root) + root.length).includes("node_modules"),
  )
}

/** A key in or soon after the opening of a `tool` map, or one whose value is made by `tool(…)`. */
const definitionOf = (name: string): RegExp =>
  new RegExp(
    `\\btool["']?\\s*:\\s*\\{(?:[^]{0,4000}?,)?\\s*["']?${name}["']?\\s*[:,}]|\\b${name}["']?\\s*:\\s*tool\\d*\\(`,
  )

/** Those of `names` that the plugins seem to define. A wrong yes costs only that our tool goes by its second name. */
export function definedBy(specs: readonly string[], names: readonly string[]): string[] {
  const sources = specs.flatMap(loadedFiles).map((file) => readFileSync(file, "utf8"))
  return names.filter((name) => sources.some((source) => definitionOf(name).test(source)))
}
