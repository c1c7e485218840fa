// Writes a call's arguments as text.

import { POLICY } from "../policy.ts"
import type { Args } from "./message.ts"

/** One `name: value` entry for each argument. Strings stand verbatim, with no quoting or escapes. */
export function argsText(args: Args): string {
  return Object.entries(args)
    .map(([name, value]) => {
      const text = valueText(value)
      return `${name}:${text.includes("\n") ? "\n" : " "}${text}`
    })
    .join("\n")
}

export const valueText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""))

/** The same text for the same arguments, whatever the order of their keys. */
export function canonicalArgs(args: Args): string {
  return JSON.stringify(args, (_, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  )
}

/** The arguments without the large ones, or undefined where none is large. */
export function withoutLargeArgs(args: Args): Args | undefined {
  const entries = Object.entries(args)
  const small = entries.filter(
    ([name, value]) =>
      valueText(value).length <=
      (/^command$|path$/i.test(name)
        ? POLICY.digest.largeArgumentChars.subject
        : POLICY.digest.largeArgumentChars.other),
  )
  if (small.length === entries.length) return undefined
  // An edit with its old text and no new one looks malformed, and a model might imitate it.
  return Object.fromEntries(small.filter(([name]) => !/^(?:old|new)/i.test(name)))
}
