// Recognises DCP, and its forks that keep the name, among a host's plugins.

import { oneLine } from "../common/escape.ts"

const DCP = /(?:^|[/\\])opencode-(?:dcp|dynamic-context-pruning)(?![a-z])/i
const OUR_FOLDER = new URL("../..", import.meta.url).href

/** This plugin may itself be kept in a folder with such a name. */
const isOurs = (spec: string): boolean => /secateur[^/\\]*$/i.test(spec) || `${spec}/`.startsWith(OUR_FOLDER)

export const dcpAmong = (specs: readonly string[]): string | undefined =>
  specs.find((spec) => DCP.test(spec) && !isOurs(spec))

export const besideDcp = (name: string): string =>
  `DCP is loaded too (${oneLine(name, 200)}), and two pruners would undo each other's work. Remove it from your plugins and restart OpenCode`
