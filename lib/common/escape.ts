// Makes foreign text safe to place inside a marker, a log line, a message or a report.

// Control characters cover line breaks and terminal escapes; the rest reorder text or break lines in some viewers.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

// The same characters and every surrogate. Most text has none, and this test is many times quicker.
const BEYOND_PLAIN = /[^ -~\u00a0-\u2027\u202f-\u2065\u206a-\ud7ff\ue000-\uffff]/

/** One UTF-16 unit as JSON and JavaScript spell it out. */
export const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`

const escaped = (char: string): string => (char === "\t" ? " " : char === "\n" ? "\\n" : unicodeEscape(char))

/** The text on one line, with anything unprintable spelt out, and an ellipsis past `limit` characters. */
export function oneLine(text: string, limit: number = Number.POSITIVE_INFINITY): string {
  const ending = text.length > limit ? "…" : ""
  const shown = ending ? text.slice(0, limit) : text
  if (!BEYOND_PLAIN.test(shown)) return shown + ending
  return (ending ? shown.replace(/\p{Cs}$/u, "") : shown).replace(UNPRINTABLE, escaped) + ending
}

/** Whether a line can be shown just as it is. Tabs are allowed. */
export const isPrintable = (line: string): boolean =>
  !BEYOND_PLAIN.test(line) || line.replaceAll("\t", "").search(UNPRINTABLE) < 0

/** Line breaks and indentation stay; anything else unprintable is spelt out. */
export const printable = (text: string): string =>
  text
    .split(/\r?\n/)
    .map((line) => oneLine(line.replaceAll("\t", "    ")))
    .join("\n")

const QUOTED_CHARS = 80

export const quoted = (typed: string): string => `"${oneLine(typed, QUOTED_CHARS)}"`
