// Gives every spelling of a file's path one identity, and tells from the path what kind of file it is.

import { posix, win32 } from "node:path"

export type ProjectFile = {
  /** Equal for two spellings of one file. */
  id: string
  /** Absolute, with forward slashes. */
  path: string
  /** Relative to the working directory where it lies inside. */
  label: string
  /** Its own name in lower case, and the words of that name without the extension. */
  name: string
  words: readonly string[]
  role?: FileRole
}

/** What a file's path says about its part in the work. The first pattern that matches decides. */
const ROLES = {
  instructions: /\/(?:agents|claude|gemini|context|skill|copilot-instructions)(?:\.local)?\.md$|\/\.cursorrules$/,
  plan: /\/plans?\/[^/]+\.md$|[/_.-](?:plan|todo|tasks)\.md$/,
  generated: /[.-]lock(?:\.json|\.yaml|b)?$|\/go\.sum$|\.(?:log|map|snap|min\.js|min\.css)$/,
  /** Schemas, types and manifests, which other work leans on. */
  reference:
    /[/_.-](?:schemas?|types?|models?|interfaces?|constants)\.\w+$|\.(?:d\.ts|prisma|proto|graphql|csproj)$|\/(?:package\.json|tsconfig\.json|pyproject\.toml|cargo\.toml|go\.mod|pom\.xml|requirements\.txt|gemfile|makefile)$/,
}

type FileRole = keyof typeof ROLES

const roleOf = (path: string): FileRole | undefined =>
  (Object.keys(ROLES) as FileRole[]).find((role) => ROLES[role].test(path.toLowerCase()))

const wordsOf = (name: string): string[] =>
  (name.replace(/\.\w+$/, "").match(/[A-Z]?[a-z]{3,}|[A-Z]{4,}/g) ?? []).map((word) => word.toLowerCase())

const WINDOWS_ROOT = /^(?:[a-z]:[\\/]|\\\\)/i

export function fileAt(written: string, directory: string): ProjectFile {
  const windows = WINDOWS_ROOT.test(written) || WINDOWS_ROOT.test(directory)
  const absolute = (path: string): string =>
    windows ? win32.resolve(directory, path).replaceAll("\\", "/") : posix.resolve("/", directory, path)
  const folded = (path: string): string => (windows ? path.toLowerCase() : path)
  const path = absolute(written)
  const inside = `${absolute(".")}/`
  const label = folded(path).startsWith(folded(inside)) ? path.slice(inside.length) : path
  const name = posix.basename(path)
  return { id: folded(path), path, label, name: name.toLowerCase(), words: wordsOf(name), role: roleOf(path) }
}
