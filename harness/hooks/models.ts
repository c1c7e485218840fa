// The models and agents that the in-memory hosts list, in OpenCode 1's form, and the texts that they use.

const cost = { input: 3, output: 15, cache: { read: 0.3, write: 3.75 } }
const OUTPUT = 4000

const listed = (id: string, usable: number, reasoning: "optional" | "required" | "bound") => ({
  id,
  providerID: "test",
  api: { id, npm: id.includes("claude") ? "@ai-sdk/anthropic" : "@ai-sdk/openai" },
  limit: { context: usable + OUTPUT, output: OUTPUT },
  cost,
  usable,
  reasoning,
})

export const MODELS = {
  "claude-4": listed("claude-4", 1_000_000, "optional"),
  "claude-4-small": listed("claude-4-small", 24_000, "optional"),
  "claude-5-1": listed("claude-5-1", 60_000, "bound"),
  "gpt-5": listed("gpt-5", 200_000, "optional"),
  kimi: listed("kimi", 30_000, "required"),
}

export type ModelName = keyof typeof MODELS

export const BUILD_PROMPT = "You write code."
export const TITLE_PROMPT = "You name conversations."
export const SUMMARY = "So far, so good."

export const AGENTS = [
  { name: "build", permission: [] },
  { name: "forgetful", permission: [{ permission: "recall", pattern: "*", action: "deny" }] },
  { name: "title", hidden: true, native: true, prompt: TITLE_PROMPT, permission: [] },
]
