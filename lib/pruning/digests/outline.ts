// Picks out a source file's declarations and a document's headings. Each line is judged by itself, with no parser.

import type { Line } from "./lines.ts"

const words = (list: string): string => `(?:${list.replaceAll(" ", "|")})`

const MODIFIERS = words("static final abstract sealed open override virtual async partial readonly data inline suspend")
const TYPES = words("class interface enum record struct object trait protocol actor extension")

/** By file extension, the patterns of an outline's lines: first what other files can use, then what matters less. */
const OUTLINES: Record<string, RegExp[]> = {
  "ts tsx mts cts js jsx mjs cjs vue svelte astro": [
    /^export (?!(?:type |default )?[{[]$)|^(?:module\.)?exports\b.* = /,
    /^(?:(?:declare |abstract |async )?(?:function\*?|class|interface|type|enum) \w|const \w+ = (?:async )?\(|describe\()/,
    /^(?:\t| {2}| {4})(?:(?:public|static|async|get) )*(?!(?:if|for|while|switch|catch|it|test|describe)\b)\w+(?:<.*>)?\((?!.*=> \{$).*\{$/,
  ],
  "py pyi": [/^(?:class|(?:async )?def) [^\W_]/, /^(?: {4}(?:async )?def (?:[^\W_]|__init__)|[A-Z][A-Z\d_]+(?::| =))/],
  go: [/^(?:func (?:\([^)]*\) )?|type |var |const )[A-Z]/, /^(?:func|type) /],
  rs: [
    /^\s*pub(?:\([^)]*\))? (?:(?:async|unsafe|const) )*(?:fn|struct|enum|trait|type|mod|const|static|use) |^impl\b|^macro_rules!/,
    /^(?:async )?(?:fn|struct|enum|trait|type) /,
  ],
  "java cs kt kts scala swift dart groovy": [
    new RegExp(`^\\s*(?:(?:public|internal|case|annotation|${MODIFIERS}) )*${TYPES} \\w|^(?:suspend )?(?:fun|func) `),
    new RegExp(`^\\s*(?:public |(?:${MODIFIERS} )*(?:fun|func|def) )`),
  ],
  "c h cc cpp cxx hh hpp m mm": [
    /^(?:(?:typedef|class|struct|enum|union|namespace) \w|(?!static |return |else )[A-Za-z_][\w:<>,*&~ ]*[ *&:]~?\w+\()/,
    /^(?:#define \w+[ (]|static [\w* ]+\()/,
  ],
  "rb rake": [/^\s*(?:class|module) [A-Z]/, /^\s*def /],
  php: [
    /^(?:(?:final|abstract|readonly) )*(?:class|interface|trait|enum|function) /,
    /^\s+(?:public |static )*function /,
  ],
  "ex exs": [/^\s*def(?:module|protocol|impl|struct) /, /^\s*def(?:macro|delegate)? /],
  "sh bash zsh ps1 lua": [/^(?:function [\w.:-]+|[\w-]+\(\) *\{)/],
  "css scss less": [/^\s*--[\w-]+:/, /^[.#][^{]*\{$/],
  zig: [/^\s*pub (?:fn|const) /],
  sql: [/^(?:create|alter) /i],
  "proto graphql gql prisma tf": [/^(?:message|service|enum|type|input|interface|model|resource|module|variable) /],
  "md mdx markdown": [/^#{1,2} \S/, /^### \S/],
  "html htm": [/^\s*<title>.+<\/title>/i],
}

const BY_EXTENSION = new Map(
  Object.entries(OUTLINES).flatMap(([extensions, patterns]) => extensions.split(" ").map((one) => [one, patterns])),
)

/** A comment in a document's code block looks just like a heading. */
function outsideCodeBlocks(lines: readonly Line[]): Line[] {
  let inside = false
  return lines.filter(({ text }) => {
    if (/^\s*(?:```|~~~)/.test(text)) inside = !inside
    return !inside
  })
}

/** The outline of a file's lines, in ranks of falling importance. Empty for a kind of file that has none. */
export function outlineOf(path: string, lines: readonly Line[]): Line[][] {
  const patterns = BY_EXTENSION.get(path.slice(path.lastIndexOf(".") + 1).toLowerCase()) ?? []
  const ranks = patterns.map((): Line[] => [])
  for (const line of patterns.length > 0 ? outsideCodeBlocks(lines) : []) {
    ranks[patterns.findIndex((pattern) => pattern.test(line.text))]?.push(line)
  }
  return ranks
}

const TITLE = /^(?:Title: \S|\s*<title>.+<\/title>|\s*"title": ")/i

/** What a fetched page is called, or each page that a web search found, and then a page's main headings. */
export function titlesOf(lines: readonly Line[]): Line[][] {
  const titles = lines.filter(({ text }) => TITLE.test(text))
  if (titles.length > 0) return [titles]
  const headings = outsideCodeBlocks(lines).filter(({ text }) => /^#{1,2} \S/.test(text) && !text.includes("]("))
  return [
    headings.filter(({ text }) => text.startsWith("# ")).slice(0, 1),
    headings.filter(({ text }) => text[1] === "#"),
  ]
}
