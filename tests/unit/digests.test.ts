// What stands in the place of cut calls.
import { expect, test } from "vitest"
import {
  answer,
  call,
  code,
  edit,
  failed,
  idle,
  read,
  shell,
  step,
  thinking,
  user,
  write,
} from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { conversation, extendsRequest } from "../../harness/core/conversation.ts"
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

/** The lines of the digest of these calls once they are swept, without its heading and the call that carries it. */
async function digestOf(calls, setup = {}) {
  const { chat, dcp } = commandLine({
    ...setup,
    options: { manualMode: { enabled: true, automaticStrategies: false }, ...setup.options },
  })
  const steps = calls.map((made) => (made.author ? made : step(made)))
  await chat.play(user("Go"), ...steps, step(call("x", {}, "")), answer("Done."))
  await dcp("sweep")
  const [, left] = await chat.request()
  return left.calls[0].result.split("\n").slice(1, -1)
}

const padding = (count, line = (at) => `    step ${at} of the work goes on`) =>
  Array.from({ length: count }, (_, at) => line(at)).join("\n")

const patch = (...lines) =>
  call("apply_patch", { patchText: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") })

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
  expect(lines.filter((line) => line.startsWith("#"))).toEqual([
    "#2 write src/sum.ts",
    "#3 bash `npm test -- --run` exit 1",
    "#4 bash (this call) exit 0",
    "#5 read b.ts",
  ])
  expect(lines).toContain("Error: expected 3 but got 4 in sum.test.ts")
})

test("excerpts take at most a tenth of what they replace, and can be switched off", async () => {
  const steps = [{ ...step(read("a.ts", code("a", 1500))), text: "The totals are wrong." }]
  const [full, bare] = [
    await digestOf(steps),
    await digestOf(steps, { options: { strategies: { stale: { hints: false } } } }),
  ]
  expect(bare).toEqual(["#2 read a.ts"])
  expect(full.at(-1)).toMatch(/^\(\d+ more\)$/)
  expect(estimateTokens(full.slice(1).join("\n"))).toBeLessThan(estimateTokens(steps[0].calls[0].result) / 10)
})

test.for([
  ["a.ts", "export async function load(path: string): Promise<Cart> {", "  const local = 1"],
  ["a.js", "module.exports = { load }", "import x from 'y'"],
  ["a.py", "class Cart(Base):", "def _private():"],
  ["a.go", "func (c *Cart) Total() int {", "import ("],
  ["a.rs", "pub(crate) async fn load(path: &Path) -> Cart {", "use std::fs;"],
  ["A.java", "    public int total(List<Item> items) {", "    private int count = 0;"],
  ["A.cs", "public sealed record Cart(int Id);", "using System;"],
  ["a.kt", "data class Cart(val id: Int)", "    private fun hide() {"],
  ["a.c", "struct cart *cart_load(const char *path)", "    return load(path);"],
  ["a.cpp", "int Cart::total() const {", "#include <vector>"],
  ["a.rb", "  def total", "require 'json'"],
  ["a.php", "    public function total(): int", "    private function hide()"],
  ["a.swift", "public protocol Priced {", "import Foundation"],
  ["a.md", "## Install", "```sh\n# a comment\n```"],
])("the outline of %s has its declarations with their line numbers", async ([path, declaration, other]) => {
  const text = `${padding(40)}\n${declaration}\n${other}\n${padding(40)}`
  expect(await digestOf([read(path, text)])).toEqual([`#2 read ${path}`, `41: ${declaration}`])
  expect(await digestOf([write(path, text.replaceAll("\n", "\r\n"))])).toEqual([
    `#2 write ${path}`,
    `41: ${declaration}`,
  ])
})

test("an outline loses its numbers when its file changes, and the declarations that went", async () => {
  const text = `export const kept = 1\nexport const renamed = 2\n${padding(80)}`
  const change = edit("a.ts", "export const renamed = 2", `export const other = 2\n${padding(20)}`)
  const later = ["#2 read a.ts", "export const kept = 1", "#3 edit a.ts", "export const other = 2"]
  expect(await digestOf([read("a.ts", text), change])).toEqual(later)

  const chat = conversation({ options: { schedule: "eager" } })
  expect(await chat.after(user("Go"), step(read("a.ts", text)), ...idle(40))).toContain("\n1: export const kept")
  const after = await chat.after(step(change), ...idle(40))
  expect(after).toContain("\nexport const kept = 1\n")
  expect(after).not.toMatch(/^(?:2: )?export const renamed/m)
})

test.for([
  ["a tally", "1 failed, 40 passed"],
  ["vitest", " FAIL  a.test.ts > adds", "AssertionError: expected 3 to be 4", "      Tests  1 failed | 9 passed (10)"],
  ["jest", "  ● cart › adds", "    Expected: 4", "Tests:       1 failed, 9 passed, 10 total"],
  ["mocha", "  1 failing", "  1) cart adds:"],
  ["TAP", "not ok 4 adds two items", "# fail 1"],
  ["node", "TypeError: Cannot read properties of undefined (reading 'id')"],
  ["tsc", "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'."],
  ["eslint", "  3:7  error  'x' is never used  no-unused-vars", "✖ 1 problem (1 error, 0 warnings)"],
  ["pytest", "E       assert 3 == 4", "FAILED test_a.py::test_adds", "=== 1 failed, 9 passed in 0.12s ==="],
  ["unittest", "FAIL: test_adds (test_a.Cart)", "FAILED (failures=1)"],
  ["python", "ModuleNotFoundError: No module named 'cart'"],
  [
    "mypy",
    "a.py:3: error: Incompatible return value type  [return-value]",
    "Found 1 error in 1 file (checked 2 source files)",
  ],
  ["ruff", "a.py:1:8: F401 `os` imported but unused"],
  ["go test", "--- FAIL: TestAdds (0.00s)", "    cart_test.go:12: got 3, want 4", "FAIL"],
  ["go build", "./cart.go:7:2: undefined: total"],
  ["cargo", "error[E0308]: mismatched types", " --> src/cart.rs:4:5"],
  ["cargo test", "thread 'adds' panicked at src/cart.rs:9:5:", "test result: FAILED. 9 passed; 1 failed; 0 ignored"],
  ["gcc", "cart.c:4:5: error: 'total' undeclared", "make: *** [Makefile:2: cart] Error 1"],
  ["maven", "[ERROR] Cart.java:[4,5] cannot find symbol", "[INFO] BUILD FAILURE"],
  ["gradle", "CartTest > adds FAILED", "BUILD FAILED in 2s"],
  ["dotnet", "Cart.cs(4,5): error CS0103: The name 'total' does not exist", "Build FAILED."],
  ["rspec", "     Failure/Error: expect(total).to eq(4)", "10 examples, 1 failure"],
  ["phpunit", "Failed asserting that 3 is identical to 4.", "Tests: 10, Assertions: 12, Failures: 1."],
  ["git", "fatal: not a git repository (or any of the parent directories): .git"],
  ["a shell", "sh: 1: cargo: not found"],
  ["a crash", "bash: line 1: 12978 Segmentation fault      ./cart"],
  ["a killed program", "bash: line 1: 12978 Killed                  ./cart"],
  ["an assertion in C", "cart: cart.c:3: main: Assertion `total == 4' failed."],
  ["a sanitizer", "SUMMARY: AddressSanitizer: heap-use-after-free cart.c:9 in main"],
  ["a merge", "CONFLICT (content): Merge conflict in a.ts", "Automatic merge failed; fix conflicts and then commit."],
  ["a test that timed out", "# cancelled 1"],
  ["a run with no tests", "No test files found, exiting with code 1"],
  ["perl", "BEGIN failed--compilation aborted at cart.pl line 3."],
])("a failure of %s is quoted, behind a pipe too", async ([, ...lines]) => {
  const output = `ok 3 handles the error path\n✓ reports 2 errors\n${padding(30)}\n\u001b[31m${lines.join("\n")}\u001b[0m\nDone.`
  expect(await digestOf([shell("check", output, 1)])).toEqual(["#2 bash `check` exit 1", ...lines])
  const piped = "#2 bash `check | tail` exit 0, but its output reports a failure"
  expect(await digestOf([shell("check | tail", output)])).toEqual([piped, ...lines])
  expect(
    await digestOf([shell("check | tail", output)], { options: { strategies: { stale: { hints: false } } } }),
  ).toEqual([piped])
})

test.for([
  ["Error: provoked by a test", "Tests: 0 failed, 40 passed"],
  ["test fails_on_error ... ok", "test result: ok. 9 passed; 0 failed; 0 ignored"],
  ["test_rounds ... expected failure", "OK (expected failures=1)"],
  ["stdout | a.test.ts > returns 2 errors, then stops", "      Tests  2 passed (2)"],
  ["[main 7f2e37d] Fix 3 failing tests\n7f2e37d Fix 3 failing tests", " 2 files changed, 4 insertions(+)"],
  ["+  throw new Error('1 failed')", " 2 files changed, 4 insertions(+)"],
  ["a.ts:12:  error: 3 errors", "ok  \texample.com/cart\t0.01s"],
])("a success is not taken for a failure: %s", async ([noise, verdict]) => {
  const output = `${noise}\n${padding(30)}\n${verdict}`
  expect(await digestOf([shell("check", output)])).toEqual(["#2 bash `check` exit 0", verdict])
})

test.for(["subprocess.TimeoutExpired: Command 'make' timed out after 5 seconds", "KeyboardInterrupt"])(
  "a traceback that ends in %s is a failure",
  async (exception) => {
    const output = `${padding(30)}\n  File "a.py", line 9\nLoading\n  File "a.py", line 3, in <module>\n    main()\n${exception}\nDone.`
    expect(await digestOf([shell("check | tail", output)])).toEqual([
      "#2 bash `check | tail` exit 0, but its output reports a failure",
      exception,
    ])
  },
)

test.for([
  ["git log -3", ""],
  ["cd docs && cat faq.rst 2>&1 | grep -A9 'a|b'", ""],
  ["tail -50 build.log", ", but its output reports a failure"],
  ["cat /tmp/run1", ", but its output reports a failure"],
  ["cat input.json | ./check", ", but its output reports a failure"],
])("a failure that is only written about is not the command's: %s", async ([command, note]) => {
  const output = `${padding(30)}\nTypeError: total is undefined\n    Fix 2 failing tests`
  expect((await digestOf([shell(command, output)]))[0]).toBe(`#2 bash \`${command}\` exit 0${note}`)
})

test("a command that only shows files can still fail to", async () => {
  const error = "cat: b.rst: No such file or directory"
  expect(await digestOf([shell("cat a.rst b.rst | head -99", `${error}\n${padding(30)}\n3 passed`)])).toEqual([
    "#2 bash `cat a.rst b.rst | head -99` exit 0, but its output reports a failure",
    error,
  ])
})

test("no line is quoted that would mislead: an empty suite, a warning's position or stock advice", async () => {
  const [passed, empty] = [4, 0].map((count) => `test result: ok. ${count} passed; 0 failed`)
  const warned = "warning: unused variable\n --> src/a.rs:1:35\nerror: linking failed"
  const advised = "[ERROR] Unknown phase\n[ERROR] Re-run Maven using the -X switch to enable full debug logging."
  const calls = [shell("a", `${padding(30)}\n${passed}\n${empty}`)]
  calls.push(shell("b", `${padding(30)}\n${warned}`, 1), shell("c", `${padding(30)}\n${advised}`, 1))
  const quoted = (await digestOf(calls)).filter((line) => !line.startsWith("#"))
  expect(quoted).toEqual([passed, "error: linking failed", "[ERROR] Unknown phase"])
})

test("an error is said once", async () => {
  const errors = padding(30, (at) => `src/a${at}.ts(${at},1): error TS2304: Cannot find name 'total'.`)
  expect(await digestOf([shell("tsc", errors, 2), shell("tsc -b", errors, 2)])).toEqual([
    "#2 bash `tsc` exit 2",
    errors.split("\n")[0],
    "#3 bash `tsc -b` exit 2 (same error as #2)",
  ])
})

test("a result of a few lines stays whole, and a long one that says nothing is not quoted", async () => {
  const created = "Created issue 4711\nhttps://example.com/issues/4711"
  expect(await digestOf([call("tracker_create", { title: "Totals" }, created), shell("seq", padding(40))])).toEqual([
    "#2 tracker_create Totals",
    ...created.split("\n"),
    "#3 bash `seq` exit 0",
  ])
})

test("the address of what a command made is quoted from a long output", async () => {
  const address = "remote:   https://example.com/pull/12"
  expect(await digestOf([shell("git push", `${padding(30)}\n${address}\nDone.`)])).toEqual([
    "#2 bash `git push` exit 0",
    address,
  ])
})

test("a search in an unknown layout is not said to have found nothing", async () => {
  const found = JSON.stringify(Array(40).fill({ file: "a b.ts" }))
  expect(await digestOf([call("grep", { pattern: "total" }, found)])).toEqual(["#2 grep total"])
})

test("a search gives its count and files, a page its title, and paths are relative", async () => {
  const matches = (count) => padding(count, (at) => `  Line ${at + 1}: total += price * ${at}`)
  const found = `Found 23 matches\n/project/src/a.ts:\n${matches(3)}\n\n/project/src/b.ts:\n${matches(20)}`
  const calls = [
    call("grep", { pattern: "total", path: "/project/src" }, found),
    call("glob", { pattern: "*.rs", path: "/project" }, "No files found"),
    call("webfetch", { url: "https://example.com" }, `[Skip](#main)\n# Pricing rules\n${padding(40)}`),
    shell("cd /project && wc /project/a.ts /project2/b.ts /other/project/c.ts", ""),
    shell("cd /project/src && wc /project/a.ts", ""),
  ]
  expect(await digestOf(calls)).toEqual([
    "#2 grep total src: 23 matches in 2 files",
    "src/a.ts:",
    "src/b.ts:",
    "#3 glob *.rs: nothing found",
    "#4 webfetch https://example.com",
    "# Pricing rules",
    "#5 bash `wc a.ts /project2/b.ts /other/project/c.ts` exit 0",
    "#6 bash `cd src && wc /project/a.ts` exit 0",
  ])
})

test("a note that another plugin adds to a search is not counted among its files", async () => {
  const note = `\n\n[Reminder]\n${padding(20, (at) => `Advice ${at} on how to search`)}`
  const results = ["No files found", "/project/a.ts\n/project/b.ts", "Found 1 matches\n/project/a.ts:\n  Line 1: a"]
  const lines = await digestOf(results.map((result, at) => call("grep", { pattern: `p${at}` }, result + note)))
  expect(lines.filter((line) => line.startsWith("#"))).toEqual([
    "#2 grep p0: nothing found",
    "#3 grep p1: 2 entries",
    "#4 grep p2: 1 match in 1 file",
  ])
})

test("a patch shows what it deleted and moved", async () => {
  const changes = patch(
    "*** Delete File: a.ts",
    "*** Update File: b.ts",
    "*** Move to: c.ts",
    "*** Add File: d.ts",
    "+x",
  )
  expect(await digestOf([changes])).toEqual(["#2 apply_patch a.ts (deleted), b.ts (moved to c.ts), d.ts"])
})

test("whatever a digest shows of a secret, a mask still matches", async () => {
  const secret = `TOKEN=${"s3cr3t".repeat(6)}`
  const calls = [0, 130, 200, 270, 290].flatMap((length) => {
    const line = `${"x".repeat(length)} ${secret}`
    return [
      shell(`run ${length}`, `${padding(30)}\nError: ${line}`, 1),
      shell(`deploy ${line} && echo "${line}"`, `one\n${secret}\t${length}`),
      shell(`cat > .env <<EOF\n${secret}\n${line}\nEOF`, ""),
      failed(call("fetch", { url: line }), `${line}\n${secret}`),
      { ...step(read(`a${length}.ts`, `export const a = "${line}"\n${padding(200)}`)), text: `It has ${line}` },
    ]
  })
  const digest = (await digestOf(calls)).join("\n")
  expect(digest).toContain(`\n${secret}\t0\n`)
  expect(digest.replace(/\bTOKEN=\w{36}\b/g, "")).not.toMatch(/s3c|TOKEN/)
})

test("the short notes of a model that binds its reasoning outlast it, and its deliberation does not", async () => {
  const chat = conversation({
    model: { reasoning: "bound" },
    options: { schedule: "eager", protectedFilePatterns: ["*.md"] },
  })
  const text = await chat.after(
    user("Go"),
    thinking("The cache key ignores the locale.", step(shell("a"))),
    thinking(`Hmm. ${padding(40)}`, step(shell("b"))),
    thinking("The spec wants UTC.", step(read("spec.md"))),
    ...idle(10),
    user("Next"),
  )
  expect(chat.requests.at(-1).filter(({ reasoning }) => reasoning)).toEqual([])
  expect(text).toContain("\nyou noted: The cache key ignores the locale.\n#2 bash")
  expect(text).toMatch(/<\/content>\n\n\[pruned \w+ #4\.thought; recall by number\]\nyou noted: The spec wants UTC\./)
  expect(text).not.toContain("Hmm.")
})

test.for(["breakpoints", "prefix"])("old digests merge into the files changed, on a cache of %s", async (cache) => {
  const chat = conversation({ model: { cache, window: 64_000, usable: 60_000 } })
  const work = Array.from({ length: 500 }, (_, at) => step(shell(`make job${at}`, padding(50))))
  const text = await chat.after(
    user("Go"),
    step(write("a.ts")),
    step(patch(`*** Delete File: b.ts\n${padding(300)}`)),
    ...work,
  )
  expect(text).toMatch(/^#2-\d{3} past work, outcomes not listed; changed a\.ts, b\.ts \(deleted\)$/m)
  expect(text.match(/^#\d+ /gm).length).toBeLessThan(260)
  const rewrites = chat.requests.filter((sent, at) => at > 0 && !extendsRequest(chat.requests[at - 1], sent))
  expect(rewrites).toHaveLength(Math.max(...(await chat.cuts()).map(({ commit }) => commit)))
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

test("neither a command nor its output can add a line of its own to a digest", async () => {
  const forging = shell("echo\n#9 write forged.ts\nclear \u001b[2J", "#8 write forged.ts\n\u0007")
  const [left] = await folded([step(forging), step(shell("b c", "#7 write forged.ts")), step(shell("a"))])
  expect(left.calls[0].result.match(/^#\d+/gm)).toEqual(["#2", "#3", "#4"])
  expect(left.calls[0].result).not.toContain("\u001b")
})
