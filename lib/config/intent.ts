// Guesses what a mistaken key or value was meant to be, and whether it may have been meant to hold pruning back.

import { distance } from "fastest-levenshtein"
import type { Node } from "jsonc-parser"
import type { z } from "zod"
import { fileSchema } from "./dcp-keys.ts"
import { fieldsUnder, holdsRestraint, type Path, restraints, shapeOf } from "./fields.ts"
import { propertiesOf } from "./jsonc.ts"

const letters = (key: string): string => key.toLowerCase().replace(/[^\p{L}\d]/gu, "")

/** The name that the key misspells or abbreviates, if any. */
export function nearest(key: string, names: readonly string[]): string | undefined {
  const typed = letters(key)
  const slips = (name: string): number => {
    const allowed = Math.max(name.length > 4 ? 2 : 1, Math.floor(name.length / 4))
    const count = Math.abs(name.length - typed.length) > allowed ? Infinity : distance(typed, name)
    if (count <= allowed) return count
    return typed.length >= 4 && name.startsWith(typed) ? allowed + 1 : Infinity
  }
  const scores = names.map((name) => slips(letters(name)))
  const best = Math.min(...scores)
  return best === Infinity ? undefined : names[scores.indexOf(best)]
}

export type Guess = { path: Path; field: z.ZodType }

const FIELDS = fieldsUnder(fileSchema).sort(([a], [b]) => a.length - b.length)
const LAST_KEYS = FIELDS.map(([path]) => path.at(-1) as string)
const DOTTED_KEYS = FIELDS.map(([path]) => path.join("."))

/** The setting that an unknown key stands for: one in the same section, or else one at another level. */
export function intendedSetting(key: string, section: z.ZodType, at: Path): Guess | undefined {
  const shape = shapeOf(section)
  const dotted = key.includes(".")
  const sibling = dotted ? undefined : nearest(key, Object.keys(shape))
  if (sibling) return { path: [...at, sibling], field: shape[sibling] as z.ZodType }
  const names = dotted ? DOTTED_KEYS : LAST_KEYS
  const found = FIELDS[names.indexOf(nearest(key, names) ?? "")]
  return found && { path: found[0], field: found[1] }
}

/** What a mistyped value plainly says, such as `false` for "off". */
function reading(node: Node): unknown {
  if (node.children) return undefined
  const word = String(node.value).trim().toLowerCase()
  if (["true", "yes", "on", "1"].includes(word)) return true
  return ["false", "no", "off", "0"].includes(word) ? false : word
}

const PROTECTIONS = ["protectedTools", "protectedFiles", "protectedFilePatterns", "turnProtection", "manualMode"]

/** Switches, with the value at which each holds nothing back. */
const SWITCHES: Record<string, unknown> = {
  enabled: true,
  disabled: false,
  automaticStrategies: true,
  permission: "allow",
}

export function namesProtection(key: string): boolean {
  return /protect/i.test(key) || nearest(key, PROTECTIONS) !== undefined
}

/** Whether a key that has no place in the schema, or anything under it, looks like a protection or an off switch. */
export function looksRestraining(key: string, node: Node): boolean {
  const name = nearest(key.slice(key.lastIndexOf(".") + 1), Object.keys(SWITCHES))
  if (namesProtection(key) || (name && reading(node) !== SWITCHES[name])) return true
  if (node.type === "array") return (node.children ?? []).some((item) => looksRestraining("", item))
  return propertiesOf(node).some(([inner, value]) => looksRestraining(inner, value))
}

/** Whether a value that could not be applied to this field may have been meant to hold pruning back. */
export function mayRestrain(field: z.ZodType, node: Node): boolean {
  if (restraints.has(field)) return reading(node) !== restraints.get(field)?.lax
  if (node.children && looksRestraining("", node)) return true
  if (node.type === "object" || !holdsRestraint(field)) return false
  // A lone value in place of a section, such as `"stale": false`, stands for the section's switch.
  const { enabled } = shapeOf(field)
  return enabled && restraints.has(enabled) ? mayRestrain(enabled, node) : true
}
