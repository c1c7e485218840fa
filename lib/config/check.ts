// Checks a parsed file against the schema key by key, so that one mistake does not void the rest.

import type { Node } from "jsonc-parser"
import { z } from "zod"
import { fileSchema } from "./dcp-keys.ts"
import { bare, holdsRestraint, type Path, restraints, shapeOf } from "./fields.ts"
import { readText } from "./files.ts"
import { intendedSetting, looksRestraining, mayRestrain, namesProtection, nearest } from "./intent.ts"
import { parseJsonc, propertiesOf } from "./jsonc.ts"

/** A valid value, under the key as the schema spells it. */
export type SettingEntry = { path: Path; value: unknown }

/** A mistake. It `holds` when it may have dropped a protection or an off switch. */
export type Mistake = { message: string; holds: boolean }

type Finding = (SettingEntry & { restrains: boolean }) | Mistake

const SHOWN_CHARS = 80

const clipped = (text: string): string => (text.length > SHOWN_CHARS ? `${text.slice(0, SHOWN_CHARS)}…` : text)
const quoted = (path: Path): string => `"${path.map(clipped).join(".")}"`

function shown(node: Node): string {
  if (node.children) return node.type === "array" ? "a list" : "an object"
  return clipped(typeof node.value === "string" ? JSON.stringify(node.value) : String(node.value))
}

function badValue(node: Node, field: z.ZodType, path: Path, expected: string, hint = ""): Mistake {
  const subject = path.length > 0 ? quoted(path) : "the top level"
  return { message: `${subject} is ${shown(node)}, but should be ${expected}${hint}`, holds: mayRestrain(field, node) }
}

function unknownKey(key: string, node: Node, section: z.ZodType, at: Path): Mistake {
  const message = `unknown key ${quoted([...at, key])}`
  const guess = intendedSetting(key, section, at)
  if (!guess) {
    const keys = Object.keys(shapeOf(section)).join(", ")
    return { message: `${message}; expected one of ${keys}`, holds: looksRestraining(key, node) }
  }
  const misplaced = guess.path.slice(0, -1).join(".") !== at.join(".")
  const nesting = key.includes(".")
    ? ", written as nested objects"
    : misplaced && guess.path.length === 1
      ? ", at the top level"
      : ""
  return {
    message: `${message}; did you mean ${quoted(guess.path)}${nesting}?`,
    holds: namesProtection(key) || mayRestrain(guess.field, node) || (misplaced && looksRestraining(key, node)),
  }
}

function checkSection(node: Node, section: z.ZodType, at: Path): Finding[] {
  const fields = Object.entries(shapeOf(section))
  return propertiesOf(node).flatMap(([key, value]) => {
    const known = fields.find(([name]) => name.toLowerCase() === key.toLowerCase())
    return known ? check(value, known[1], [...at, known[0]]) : unknownKey(key, value, section, at)
  })
}

function checkRecord(node: Node, record: z.ZodRecord, at: Path): Finding[] {
  const field = record.valueType as z.ZodType
  // A setting's name where an agent's belongs means that a level was left out.
  const settings = Object.entries(shapeOf(field)).flatMap(([name, inner]) =>
    holdsRestraint(inner) ? name.toLowerCase() : [],
  )
  return propertiesOf(node).flatMap(([key, value]) => {
    const name = key.toLowerCase()
    const { error } = z.safeParse(record.keyType, name === "__proto__" || settings.includes(name) ? "" : name)
    if (!error) return check(value, field, [...at, name])
    const message = `unknown key ${quoted([...at, key])}; expected ${error.issues[0]?.message}`
    return { message, holds: looksRestraining(key, value) || mayRestrain(field, value) }
  })
}

function checkList(node: Node, item: z.ZodType, path: Path, restrains: boolean): Finding[] {
  const value: unknown[] = []
  const mistakes = (node.children ?? []).flatMap((child, index) => {
    const { data, error } = item.safeParse(child.value)
    if (!error) value.push(data)
    const message = `item ${index + 1} of ${quoted(path)} is ${shown(child)}, but should be ${error?.issues[0]?.message}`
    return error ? { message, holds: restrains } : []
  })
  return [...mistakes, { path, value, restrains }]
}

function check(node: Node, field: z.ZodType, path: Path): Finding[] {
  const type = bare(field)
  if (type instanceof z.ZodObject || type instanceof z.ZodRecord) {
    if (node.type !== "object") return [badValue(node, field, path, "an object")]
    return type instanceof z.ZodRecord ? checkRecord(node, type, path) : checkSection(node, type, path)
  }
  const restrains = restraints.has(field)
  const list = (type instanceof z.ZodUnion ? type.options : [type]).find((option) => option instanceof z.ZodArray)
  if (list && node.type === "array") return checkList(node, list.element as z.ZodType, path, restrains)

  const words = type instanceof z.ZodEnum ? type.options.map(String) : []
  const text = node.type === "string" ? (node.value as string).trim() : undefined
  const { data, error } = type.safeParse(words.find((word) => word === text?.toLowerCase()) ?? text ?? node.value)
  if (!error) return [{ path, value: data, restrains }]
  const word = nearest(text ?? "", words)
  return [badValue(node, field, path, error.issues[0]?.message ?? "", word ? `; did you mean "${word}"?` : "")]
}

/** A list or section that is written twice adds up. A single value that is written twice is a mistake if it differs. */
function checkFile(tree: Node): { entries: SettingEntry[]; mistakes: Mistake[] } {
  const entries: SettingEntry[] = []
  const mistakes: Mistake[] = []
  const seen = new Map<string, unknown>()
  for (const finding of check(tree, fileSchema, [])) {
    if ("message" in finding) {
      mistakes.push({ ...finding, holds: finding.holds || tree.type !== "object" })
      continue
    }
    const { path, value, restrains } = finding
    const id = JSON.stringify(path)
    if (seen.has(id) && !Array.isArray(value) && seen.get(id) !== value) {
      mistakes.push({ message: `${quoted(path)} is set twice, to different values; keep one`, holds: restrains })
    }
    seen.set(id, value)
    entries.push({ path, value })
  }
  return { entries, mistakes }
}

export type Layer = { file: string; entries: SettingEntry[]; mistakes: Mistake[] }

/** Nobody can tell what an unreadable source protects. */
function unreadable(file: string, fault: string): Layer {
  return { file, entries: [], mistakes: [{ message: `it ${fault}`, holds: true }] }
}

export function layerOfText(file: string, text: string): Layer {
  const parsed = parseJsonc(text)
  if ("fault" in parsed) return unreadable(file, parsed.fault)
  return { file, ...(parsed.tree ? checkFile(parsed.tree) : { entries: [], mistakes: [] }) }
}

export function layerOfFile(file: string): Layer {
  const read = readText(file)
  return "fault" in read ? unreadable(file, read.fault) : layerOfText(file, read.text)
}
