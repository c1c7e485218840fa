// Tidying, on the results of the host's own tools.
import { expect } from "vitest"
import { call, edit, read, shell } from "../../harness/opencode/calls.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"

const lines = Array.from({ length: 80 }, (_, at) => `export const limit${at + 1} = compute(${at + 1}) // per day`)

test("a file read again points to what is unchanged, and recall returns the original", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT, files: { "limits.ts": `${lines.join("\n")}\n` } })).session()
  const calls = [
    read("limits.ts"),
    edit("limits.ts", "compute(44)", "changed(44)"),
    read("limits.ts"),
    shell(String.raw`printf '\033[32mok\033[0m\n%.0s' 1 2 3`),
    call("recall", { ref: "4" }),
  ]
  await session.prompt("Go.", [...calls.map((made) => ({ calls: [made] })), { text: "Done." }])

  const results = session.lastRequest().blocks.filter(({ kind }) => kind === "result")
  const [first, , again, printed, recalled] = results.map(({ text }) => text)
  expect(first).toContain(`\n10: ${lines[9]}\n${lines[10]}\n`)
  expect(again).toMatch(/\[shown above \(\w+\): lines 2-41, same as in your previous read of this file\]/)
  expect(again).toContain("limit44 = changed(44)")
  expect(again).not.toContain(lines[20])
  expect(printed).toContain("ok\nok\nok")
  expect(recalled).toContain(`21: ${lines[20]}`)
})
