// Tells the other plugins from this one, shares the names of tools with them, and recognises a pruner among them by its name or by its tools.

import { fileURLToPath } from "node:url"
import { oneLine } from "../common/escape.ts"
import type { OtherPlugins } from "../session/host.ts"
import type { Tool } from "../tools/tool.ts"
import { nameInForce, secondName } from "../transcript/tool-names.ts"
import { spacedWords } from "./tool-purpose.ts"

export const noOtherPlugins = (): OtherPlugins => ({ names: [], tools: new Map(), removed: new Map(), problems: [] })

const OUR_URL = new URL("../..", import.meta.url)
const OUR_FOLDER = [OUR_URL.href, fileURLToPath(OUR_URL)]

export const isInOurFolder = (place: string): boolean => OUR_FOLDER.some((folder) => `${place}/`.startsWith(folder))

/** A spec is an npm name, a URL or a path. This plugin may itself be kept in a folder with a pruner's name. */
export const isOurs = (spec: string): boolean => /secateur[^/\\]*$/i.test(spec) || isInOurFolder(spec)

const ENTRY_POINT = /^(?:|dist|src|lib|plugin|(?:index|main|server|plugin)\.[cm]?[jt]s)$/

/** A plugin's own name, without the folders that it happens to be kept in. */
const nameOf = (spec: string): string =>
  spec
    .replace(/#.*/, "")
    .split(/[/\\]/)
    .findLast((part) => !ENTRY_POINT.test(part)) ?? spec

export const otherNames = (specs: readonly string[]): string[] => specs.filter((spec) => !isOurs(spec)).map(nameOf)

export const underBothNames = (tools: readonly Tool[]): Tool[] =>
  tools.flatMap((tool) => [tool, { ...tool, name: secondName(tool.name) }])

/** The names to take out of a request: second names that are not in force, and the tools that the core withholds. */
export const namesToHide = (tools: readonly Tool[], withheld: readonly string[], others: OtherPlugins): string[] =>
  tools.flatMap(({ name }) => [
    ...(others.tools.has(name) ? [] : [secondName(name)]),
    ...(withheld.includes(name) ? [nameInForce(name, others.tools)] : []),
  ])

/** Notes which of our tools an earlier plugin has taken out of a request, so that nothing is promised of them. */
export function noteRemoved(
  { removed, tools: otherTools }: OtherPlugins,
  sessionID: string,
  tools: readonly Tool[],
  isMissing: (name: string) => boolean,
): void {
  const missing = tools.map(({ name }) => nameInForce(name, otherTools)).filter(isMissing)
  if (missing.length > 0) removed.set(sessionID, missing)
  else removed.delete(sessionID)
}

const PRUNER = /^opencode-(?:dcp|acp|apc)(?![a-z])|magic-context|(?:context|history)[-_]?(?:prun|compress)/i
const PRUNING_VERB = / (?:compress|prune|discard|distill|extract|reduce) /
/** Many tools only read the conversation, or tidy a store of their own. A pruner that this misses shows by what it does. */
const PRUNING_PURPOSE = [
  /\b(?:prun|compress|discard|distill|drop|remov|collaps|replac|summari[sz])[^.\n]{0,80}\b(?:from (?:the |your )?context|(?:old|older|earlier|stale) tool)/i,
  /\b(?:prun|compress|collaps|replac)[^.\n]{0,80}\b(?:conversation|messages)\b[^.\n]{0,80}\b(?:summar|context)/i,
  /\b(?:prun|compress)\w* (?:the |this |your )?conversation\b/i,
]

export const besidePruner = (evidence: string): string =>
  `${oneLine(evidence, 300)}, and two pruners would undo each other's work. Remove one of them from your plugins and restart OpenCode`

/** The plugins to suspect, where the host does not say which of them did something. */
export const suspects = ({ names }: OtherPlugins): string =>
  names.length === 1 ? `the plugin ${names[0]}` : `another plugin (one of ${names.join(", ")})`

/** Why we must stand down, if one of the other plugins is known to prune. */
export function knownPruner(others: OtherPlugins): string | undefined {
  const named = others.names.find((name) => PRUNER.test(name))
  if (named) return besidePruner(`${named} is loaded too`)
  if (others.names.length === 0) return undefined
  const [tool] =
    [...others.tools].find(
      ([name, description]) =>
        PRUNING_VERB.test(spacedWords(name)) && PRUNING_PURPOSE.some((sign) => sign.test(description)),
    ) ?? []
  return tool && besidePruner(`${suspects(others)} has a tool that prunes the conversation, ${tool}`)
}
