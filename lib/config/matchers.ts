// Matches tool names and file paths against protection globs. Where a glob can be read two ways, both protect.

import { homedir } from "node:os"
import { posix } from "node:path"
import picomatch from "picomatch"

export type Matcher = (value: string) => boolean

const OPTIONS = { dot: true, windows: false, nonegate: true }

const BRACKETS = [/[()[\]]/g, /[()[\]{}]/g]

const folded = (text: string): string => text.trim().replaceAll("\\", "/").normalize("NFC").toLowerCase()

/** "read, bash" in one string is two globs. */
function separated(patterns: readonly string[]): string[] {
  return patterns
    .flatMap((glob) => (glob.includes("{") ? glob : [glob, ...glob.split(",")]))
    .map(folded)
    .filter(Boolean)
}

/** Brackets may be syntax, or part of a name as in `app/(shop)/[id]`. */
function anyOf(globs: readonly string[]): Matcher {
  const readings = new Set(
    globs.flatMap((glob) => [glob, ...BRACKETS.map((brackets) => glob.replace(brackets, "\\$&"))]),
  )
  const isMatch = picomatch([...readings].filter(Boolean), OPTIONS)
  return (value) => isMatch(value)
}

/** Matches tool names, in any letter case. */
export function globMatcher(patterns: readonly string[]): Matcher {
  const matches = anyOf(separated(patterns))
  return (name) => matches(folded(name))
}

/** Matches `provider/model`, or what follows any slash in it. A `*` matches slashes too, since models' names hold them. */
export function modelMatcher(pattern: string): Matcher {
  const flat = (text: string): string => text.replaceAll("/", "∕")
  const matches = globMatcher([flat(pattern)])
  return (id) => id.split("/").some((_, at, parts) => matches(flat(parts.slice(at).join("/"))))
}

/** A glob that ends in a plain name may name a folder, and then covers all that is in it. */
function withContents(glob: string): string[] {
  const name = posix.normalize(glob).replace(/\/$/, "")
  if (name === ".") return ["**"]
  return glob.endsWith("/") || !posix.basename(name).includes("*") ? [name, `${name}/**`] : [name]
}

/**
 * Matches absolute file paths, in any letter case. A glob may be absolute, start at `~`, at the project's root or at
 * any folder in the project.
 */
export function fileMatcher(patterns: readonly string[], projectRoot: string): Matcher {
  const root = posix.join("/", folded(projectRoot))
  const globs = separated(patterns)
    .map((glob) => glob.replace(/^~(?=\/)/, () => folded(homedir())))
    .flatMap(withContents)
    .map((glob) => glob.replace(/^\//, ""))
  const fromTop = anyOf(globs)
  const fromAnyFolder = anyOf(globs.map((glob) => `**/${glob}`))
  return (path) => {
    const absolute = posix.join("/", folded(path))
    const relative = posix.relative(root, absolute)
    // The folders above the project do not count, or `src/**` would cover all of a project kept in ~/src.
    const below = relative.replace(/^(\.\.\/)+/, "")
    return fromTop(absolute.slice(1)) || fromTop(relative) || fromAnyFolder(below)
  }
}
