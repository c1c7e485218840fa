// Makes a text fit for a toast.

export type Toast = { title: string; message: string; variant: "info" | "warning"; duration: number }

const MILLISECONDS = { least: 5000, perChar: 20, most: 15_000 }
const MOST_CHARS = 1500
const MOST_LINES = 30

export function toastOf(message: string, variant: Toast["variant"] = "info"): Toast {
  const duration = Math.min(MILLISECONDS.most, Math.max(MILLISECONDS.least, MILLISECONDS.perChar * message.length))
  return { title: "Secateur", message, variant, duration }
}

/** As much of an answer as a toast can hold. */
export function fitted(text: string, whereTheRestIs: string): string {
  const shown = text.slice(0, MOST_CHARS).split("\n", MOST_LINES).join("\n")
  return shown === text ? text : `${shown}…\n${whereTheRestIs}`
}
