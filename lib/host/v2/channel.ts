// How the plugin's server half talks to its TUI half, and to scripts, in OpenCode 2.

const objectOf = (...required: string[]) =>
  ({
    type: "object",
    properties: Object.fromEntries(required.map((name) => [name, { type: "string" }])),
    required,
  }) as const

export const CHANNEL = {
  id: "secateur",
  methods: {
    /** `line` is what follows `/dcp`. Gives `{ text }`. */
    command: { input: objectOf("sessionID", "line"), output: objectOf("text") },
    /** Gives `{ lines }`. */
    sidebar: { input: objectOf("sessionID"), output: objectOf() },
    /** These two and the event `offer` carry an answer to a dialog, as `../dialogs.ts` describes. */
    typing: { input: objectOf(), output: objectOf() },
    opened: { input: objectOf("id"), output: objectOf() },
  },
  events: {
    toast: { schema: objectOf("sessionID", "message") },
    offer: { schema: objectOf("id", "sessionID", "text") },
  },
} as const
