// Finds out whether a tool file, or a plugin that is listed before ours, has a tool with one of our names. OpenCode 1
// gives a name to the last that claims it, and shows the others' tools only after it has taken ours. So this looks at
// their files.

import { existsSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join, sep } from "node:path"
import { fileURLToPath } from "node:url"
import { configDirectory, type Env, home } from "../../config/files.ts"
import { isInOurFolder } from "../other-plugins.ts"

/** The files of a plugin that the host has loaded, without its dependencies. */
function loadedFiles(spec: string): string[] {
  const root = spec.startsWith("file://")
    ? fileURLToPath(/\.[cm]?[jt]s$/.test(spec) ? new URL(".", spec) : spec)
    : `node_modules/${/^@?[^@]*/.exec(spec)?.[0]}/`.replaceAll("/", sep)
  return Object.keys(createRequire(import.meta.url).cache).filter(
    (file) =>
      file.includes(root) &&
      !file.slice(file.lastIndexOf(root) + root.length).includes("node_modules") &&
      !isInOurFolder(file),
  )
}

const definitionsOf = (name: string): RegExp[] =>
  [
    // A key in or soon after the opening of a `tool` map.
    `\\btool["']?\\s*:\\s*\\{(?:[^]{0,4000}?[,\\n])?\\s*["']?${name}["']?\\s*[:,}]`,
    // A key in a variable of tools, unless it only switches one on or off.
    `[tT]ools\\s*=\\s*\\{(?:[^{}]{0,4000}?[,\\n])?\\s*["']?${name}["']?\\s*(?:[,}]|:\\s*(?!true|false)[a-zA-Z_])`,
    // A key, a property or a variable whose value is made by `tool(…)` or has a description.
    `\\b${name}["']?\\]?\\s*[:=]\\s*(?:\\w{0,40}[tT]ool\\w{0,40}\\(|\\{[^{}]{0,200}\\bdescription\\b)`,
    // A constant that holds the name.
    `(?:tool|TOOL|[nN]ame|NAME)\\w{0,20}\\s*[:=]\\s*["']${name}["']`,
  ].map((source) => new RegExp(source))

/** Those of `names` that the plugins seem to define. A wrong yes costs only that our tool goes by its second name. */
export function definedBy(specs: readonly string[], names: readonly string[]): string[] {
  const sources = specs.flatMap(loadedFiles).map((file) => readFileSync(file, "utf8"))
  return names.filter((name) => definitionsOf(name).some((sign) => sources.some((source) => sign.test(source))))
}

/** Each `.opencode` from the directory up to the root. */
function projectFolders(directory: string, root: string): string[] {
  const above = directory === root || dirname(directory) === directory ? [] : projectFolders(dirname(directory), root)
  return [join(directory, ".opencode"), ...above]
}

/** Those of `names` that have a tool file, in the project or in one of the host's global folders. */
export function inToolFiles(names: readonly string[], directory: string, worktree: string, env: Env): string[] {
  const global = [configDirectory(env), join(home(env), ".opencode"), env.OPENCODE_CONFIG_DIR || []].flat()
  const folders = [...global, ...projectFolders(directory, worktree)].flatMap((folder) => [
    join(folder, "tool"),
    join(folder, "tools"),
  ])
  return names.filter((name) =>
    folders.some((folder) => ["ts", "js"].some((type) => existsSync(join(folder, `${name}.${type}`)))),
  )
}
