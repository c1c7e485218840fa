// Generates a coding session as OpenCode 1 stores it: about 5 kB a step, with a user's message every 25 steps.

import { logText, sourceCode, sourcePath } from "../harness/opencode/content.ts"

export const MODEL = {
  id: "claude-sonnet-4-6",
  providerID: "bench",
  api: { id: "claude-sonnet-4-6", npm: "@ai-sdk/anthropic" },
  cost: { input: 3, output: 15, cache: { read: 0.3, write: 3.75 } },
  limit: { context: 1_000_000, output: 32_000 },
}

const STEPS_PER_TURN = 25
/** The hooks only need some usage to book; what it says does not change their work. */
const USAGE = { input: 0, output: 200, reasoning: 0, cache: { read: 60_000, write: 2000 } }

function callAt(step: number): { tool: string; input: object; output: string; metadata?: object } {
  const filePath = sourcePath(Math.floor(step / 4))
  if (step % 4 === 0) {
    const lines = sourceCode(step, 10_000).split("\n")
    const content = lines.map((line, at) => `${at + 1}: ${line}`).join("\n")
    const output = `<content>\n${content}\n\n(End of file - total ${lines.length} lines)\n</content>`
    return { tool: "read", input: { filePath }, output }
  }
  if (step % 4 === 1) return { tool: "grep", input: { pattern: `name${step}` }, output: sourceCode(step, 2000) }
  if (step % 4 === 2) {
    const input = { filePath, oldString: sourceCode(step, 300), newString: sourceCode(-step, 500) }
    return { tool: "edit", input, output: "Edit applied successfully." }
  }
  return {
    tool: "bash",
    input: { command: `npm test -- ${filePath}` },
    output: logText(step, 4000),
    metadata: { exit: 0 },
  }
}

export function history(sessionID: string, steps: number): object[] {
  const ids = { providerID: MODEL.providerID, modelID: MODEL.id }
  const start = Date.now() - 1000 * steps
  return Array.from({ length: steps }, (_, step) => {
    const info = { sessionID, agent: "build", time: { created: start + 1000 * step } }
    const asked = {
      info: { ...info, id: `user${step}`, role: "user", model: ids },
      parts: [{ type: "text", text: `Go on with part ${step}.` }],
    }
    const { tool, ...state } = callAt(step)
    const parts = [
      { type: "step-start" },
      { type: "reasoning", text: sourceCode(step + 0.5, 600) },
      { type: "tool", tool, callID: `call${step}`, state: { status: "completed", time: {}, ...state } },
    ]
    const replied = { info: { ...info, ...ids, id: `step${step}`, role: "assistant", tokens: USAGE }, parts }
    return step % STEPS_PER_TURN === 0 ? [asked, replied] : [replied]
  }).flat()
}
