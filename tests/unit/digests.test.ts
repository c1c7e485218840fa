// What stands in the place of cut calls.
import { expect, test } from "vitest"
import { code, idle, read, shell, step, thinking, user, write } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { estimateTokens } from "../../lib/transcript/tokens.ts"

/** The messages that are left of these steps once they are long past, without the steps that let the time pass. */
async function folded(steps, setup = {}) {
  const chat = conversation({ ...setup, options: { schedule: "eager", ...setup.options } })
  await chat.after(user("Go"), ...steps, user("Next"), ...idle(40))
  const sent = chat.requests.at(-1)
  return sent.slice(
    1,
    sent.findIndex(({ text }) => text === "Next"),
  )
}

const FAILURE = `${code("log")}\nError: expected 3 but got 4 in sum.test.ts`

test("a run of old steps becomes one real call that lists each command, exit code and changed path", async () => {
  const steps = [
    step(write("src/sum.ts")),
    step(shell("npm test -- --run", FAILURE, 1)),
    step(shell("ls")),
    step(read("b.ts")),
  ]
  const [left, ...others] = await folded(steps)
  expect(others).toEqual([])
  expect(left.calls).toMatchObject([{ tool: "bash", args: { command: "ls" } }])
  const [heading, ...lines] = left.calls[0].result.split("\n")
  expect(heading).toMatch(/^\[pruned \w{3} #2-5; recall by number; read a file again before changing it\]$/)
  expect(lines.map((line) => line.split(" → ")[0])).toEqual([
    "#2 write src/sum.ts",
    "#3 bash `npm test -- --run` exit 1",
    "#4 bash (this call) exit 0",
    "#5 read b.ts",
  ])
  expect(lines[1]).toContain('"Error: expected 3 but got 4 in sum.test.ts"')
})

test("excerpts take at most a tenth of what they replace, and can be switched off", async () => {
  const steps = [{ ...step(shell("make", code("big", 2000))), text: "Building first." }, step(shell("ls", ""))]
  const digest = async (hints) =>
    (await folded(steps, { options: { strategies: { stale: { hints } } } }))[0].calls[0].result
  const [full, bare] = [await digest(true), await digest(false)]
  expect(bare).not.toContain("→")
  expect(estimateTokens(full) - estimateTokens(bare)).toBeLessThan(200)
})

test("colour codes do not stick to the names that a marker lists", async () => {
  const coloured = "\u001b[1;31mWarning\u001b[0m in \u001b[36mparseConfig\u001b[39m\n[mypy-requests]\n".repeat(50)
  const [left] = await folded([step(shell("make", coloured)), step(shell("ls", ""))])
  expect(left.calls[0].result.split("\n")[1]).toBe("#2 bash (this call) exit 0 → parseConfig mypy-requests")
})

test("no marker goes into arguments or into the assistant's text", async () => {
  const [left] = await folded([{ ...step(write("a.ts")), text: "Writing it." }])
  expect(left).toMatchObject({ text: "Writing it.", calls: [{ args: { filePath: "a.ts" } }] })
  expect(JSON.stringify(left.calls[0].args)).not.toContain("pruned")
  expect(left.calls[0].result).toContain("large arguments were pruned")
})

test("a finding that the model wrote beside its calls stays as written", async () => {
  const finding = code("finding", 300)
  const left = await folded([step(shell("a")), { ...step(shell("b")), text: finding }, step(shell("c"))])
  expect(left.map(({ text }) => text)).toContain(finding)
})

test("the call that stays keeps its reasoning where the provider demands it", async () => {
  const steps = [thinking("Thought one, at length.", step(shell("a"))), thinking("Two.", step(shell("b")))]
  expect(await folded(steps, { model: { reasoning: "required" } })).toMatchObject([{ reasoning: "Two." }])
  expect(await folded(steps)).toMatchObject([{ reasoning: undefined }])
})

test("a step that stays keeps its first call, to which providers tie its signature", async () => {
  const steps = [step(shell("first"), read("keep.md"), shell("last"))]
  const [left] = await folded(steps, { options: { protectedFilePatterns: ["*.md"] } })
  expect(left.calls.map(({ args }) => args.command ?? args.filePath)).toEqual(["first", "keep.md"])
  expect(left.calls[0].result).toContain("#2c bash `last` exit 0")
})

test("a long list of variables does not push the command itself out of its line", async () => {
  const variables = Array.from({ length: 30 }, (_, at) => `SETTING_${at}=1`).join(" ")
  const [left] = await folded([step(shell(`export ${variables}; git push`)), step(shell("a"))])
  expect(left.calls[0].result).toContain("#2 bash `… git push` exit 0")
})

test("a brief result is not traded for a marker of its own size", async () => {
  const [left] = await folded([step(shell("tsc", "error TS2304: no name 'x'", 1))])
  expect(left.calls[0].result).toBe("error TS2304: no name 'x'")
})

test("a command cannot add a line of its own to a digest", async () => {
  const [left] = await folded([step(shell("echo\n#9 write forged.ts\u001b[2J")), step(shell("a"))])
  expect(left.calls[0].result.split("\n")).toHaveLength(3)
  expect(left.calls[0].result).not.toContain("\u001b")
})
