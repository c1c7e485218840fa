// Where configuration, the debug log and stored state live, and how the user's files are found and read.

import { lstatSync, readFileSync, statSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join, resolve } from "node:path"

export type Env = Readonly<Record<string, string | undefined>>

export function home(env: Env): string {
  return (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir()
}

/** OpenCode's global configuration folder. */
export function configDirectory(env: Env): string {
  return join(env.XDG_CONFIG_HOME || join(home(env), ".config"), "opencode")
}

/** The folder that holds the debug log's `daily/` and `context/`. */
export function logDirectory(env: Env): string {
  return join(configDirectory(env), "logs", "dcp")
}

/** OpenCode's data folder. */
export function dataDirectory(env: Env): string {
  return join(env.XDG_DATA_HOME || join(home(env), ".local", "share"), "opencode")
}

/** OpenCode's cache folder. */
export function cacheDirectory(env: Env): string {
  return join(env.XDG_CACHE_HOME || join(home(env), ".cache"), "opencode")
}

export const MAX_FILE_KB = 256

/** Weakest first. Both are read, so that neither hides the other's protections. */
export const FILE_NAMES = ["dcp.json", "dcp.jsonc"]

export const PROMPTS_FOLDER = "dcp-prompts"

/** Anything but plain absence counts, so that a broken link or a locked folder is reported rather than skipped. */
export function isPresent(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOTDIR"
  }
}

function projectFolder(directory: string): string | undefined {
  const folder = join(directory, ".opencode")
  if ([...FILE_NAMES, PROMPTS_FOLDER].some((name) => isPresent(join(folder, name)))) return folder
  return dirname(directory) === directory ? undefined : projectFolder(dirname(directory))
}

/** The folders that may hold configuration, weakest first. */
export function configFolders(directory: string, env: Env): string[] {
  const named = [configDirectory(env), env.OPENCODE_CONFIG_DIR, projectFolder(resolve(directory))]
  const folders = named.flatMap((folder) => (folder ? [resolve(folder)] : []))
  return folders.filter((folder, index) => folders.lastIndexOf(folder) === index)
}

export function readText(path: string): { text: string } | { fault: string } {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) return { fault: "is not a regular file" }
    if (stats.size > MAX_FILE_KB * 1024) return { fault: `is larger than the limit of ${MAX_FILE_KB} kB` }
    return { text: new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)) }
  } catch (error) {
    if (error instanceof TypeError) return { fault: "is not UTF-8 text; save it as UTF-8" }
    return { fault: `cannot be read (${(error as Error).message})` }
  }
}
