// Writes figures, paragraphs and small charts as plain text for people.
// Lines are left for the screen to wrap, and the font may be a proportional one.

export function formatTokens(tokens: number): string {
  const size = Math.abs(Math.round(tokens))
  if (size < 1000) return `${Math.round(tokens) || 0}`
  return size < 999_950 ? `${(tokens / 1e3).toFixed(1)}k` : `${(tokens / 1e6).toFixed(2)}M`
}

export function formatDollars(dollars: number): string {
  const digits = Math.abs(dollars) < 0.1 && dollars !== 0 ? 4 : 2
  return `${dollars < 0 ? "-" : ""}$${Math.abs(dollars).toFixed(digits)}`
}

export const formatShare = (part: number, whole: number): string =>
  `${whole > 0 ? Math.round((100 * part) / whole) || 0 : 0}%`

/** A number with its noun, such as `1 call` or `3 calls`. */
export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`

type OptionalLine = string | false | undefined

/** Blocks of lines with a blank line between them. Whatever is absent leaves no gap. */
export const paragraphs = (...blocks: readonly (OptionalLine | readonly OptionalLine[])[]): string =>
  blocks
    .map((block) => [block].flat().filter(Boolean).join("\n"))
    .filter(Boolean)
    .join("\n\n")

/** As wide as a digit in any font, so that figures line up in a browser too. */
const FIGURE_SPACE = "\u2007"

export const tokenRow = (tokens: number, label: string): string =>
  `${formatTokens(tokens).padStart(6, FIGURE_SPACE)}  ${label}`

/** The first `limit` lines, and a count of the rest. */
export const atMost = (limit: number, lines: readonly string[]): string[] =>
  lines.length > limit ? [...lines.slice(0, limit), `… and ${lines.length - limit} more`] : [...lines]

export const sentence = (clause: string): string =>
  `${clause.charAt(0).toUpperCase()}${clause.slice(1).replace(/\.$/, "")}.`

const LEVELS = "▁▂▃▄▅▆▇█"

/** One character for each value, on a scale that ends at `top`. */
export const sparkline = (values: readonly number[], top: number): string =>
  values.map((value) => LEVELS[Math.min(LEVELS.length - 1, Math.floor((LEVELS.length * value) / (top || 1)))]).join("")

/** Always `width` characters, all filled for a part that is larger than the whole. */
export function bar(part: number, whole: number, width: number): string {
  const filled = part > 0 && whole > 0 ? Math.min(width, Math.round((width * part) / whole)) : 0
  return "█".repeat(filled) + "░".repeat(width - filled)
}
