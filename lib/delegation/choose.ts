// Finds the agent, tool, model or child that a name means, or refuses the name with the valid choices.

import { Refusal } from "../common/errors.ts"
import { oneLine, quoted } from "../common/escape.ts"
import type { ChildReport } from "./child-report.ts"

const MOST_CHOICES = 60
export const NAME_CHARS = 80

export function listed(names: readonly string[]): string {
  const shown = names.slice(0, MOST_CHOICES).map((name) => oneLine(name, 2 * NAME_CHARS))
  const more = names.length > MOST_CHOICES ? ` and ${names.length - MOST_CHOICES} more` : ""
  return shown.join(", ") + more || "none"
}

/** Letter case counts only where it tells two choices apart. */
export function choose<Choice extends { name: string }>(what: string, name: string, from: readonly Choice[]): Choice {
  const alike = from.filter((choice) => choice.name.toLowerCase() === name.toLowerCase())
  const chosen = alike.length === 1 ? alike[0] : alike.find((choice) => choice.name === name)
  if (chosen) return chosen
  const choices = listed(from.map((choice) => choice.name))
  throw new Refusal(`The ${what} ${quoted(name)} is not available. Choose from: ${choices}.`)
}

export const isUnderWay = ({ status }: ChildReport): boolean => status === "running" || status === "pending"

const named = (children: readonly ChildReport[]): string => listed(children.map(({ id, name }) => `${id} (${name})`))

export function findRunning(children: readonly ChildReport[], idOrName: string): ChildReport {
  const wanted = idOrName.trim()
  const matches = children.filter(({ id, name }) => id === wanted || name.toLowerCase() === wanted.toLowerCase())
  const running = matches.filter(isUnderWay)
  const [only] = running
  if (only && running.length === 1) return only
  if (only) throw new Refusal(`Several children are named ${quoted(wanted)}. Give an id: ${named(running)}.`)
  const ended = matches.at(-1)
  if (ended) throw new Refusal(`The child ${quoted(wanted)} has already ended, as ${ended.status}.`)
  const fault = wanted ? `${quoted(wanted)} is not a child of this session.` : "Give a child's id or name."
  throw new Refusal(`${fault} Running now: ${named(children.filter(isUnderWay))}.`)
}
