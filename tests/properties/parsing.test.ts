// Whatever tools print, models and users type, and disks return, nothing throws and nothing is garbled.

import { readFileSync, writeFileSync } from "node:fs"
import fc from "fast-check"
import { expect, test } from "vitest"
import { call, code, read } from "../../harness/core/builders.ts"
import { COMMANDS } from "../../harness/core/commands.ts"
import { startHost } from "../../harness/hooks/host.ts"
import { openSession } from "../../harness/hooks/session.ts"
import { commands, logOf, started, stopClock } from "../../harness/hooks/setup.ts"
import { callsOf, resultOf, textOfWire } from "../../harness/hooks/wire.ts"
import { Refusal } from "../../lib/common/errors.ts"
import { describeCall, writtenText } from "../../lib/host/actions.ts"
import { paginate } from "../../lib/tools/passages.ts"
import { callRef, parseReference } from "../../lib/transcript/reference.ts"
import { runs, timeout } from "./runs.ts"

const SYNTAX = [
  "*** Update File: ",
  "1: ",
  "(End of file",
  "<content>",
  "# ",
  "error: ",
  "cat ",
  "../",
  "C:\\",
  "[pruned ",
]
const TYPED = [
  "2",
  "3b",
  "12",
  "-",
  ",",
  " ",
  "#",
  ".args",
  ".thought",
  " to ",
  "all",
  "*",
  "{",
  "(",
  "[",
  '"',
  "9".repeat(30),
]
const ODD = ["\n", "\r\n", "\0", "\u001b[2J", "😀".repeat(45), "İ", "\u2028"]

const textOf = (...pieces: string[]) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 4 })), { maxLength: 30 })
    .map((all) => all.join(""))

const output = textOf(...SYNTAX, ...ODD, code("name", 100))
const typed = fc.oneof(
  fc.array(fc.constantFrom(...TYPED), { maxLength: 3 }).map((all) => all.join("")),
  textOf(...TYPED, ...ODD),
)
const anyValue = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1 }))
const argsOf = (names: string[], text: fc.Arbitrary<string>) =>
  fc.dictionary(fc.constantFrom(...names), fc.oneof({ weight: 3, arbitrary: text }, anyValue), { maxKeys: 3 })

const toolCall = fc
  .tuple(
    fc.constantFrom("read", "write", "edit", "multiedit", "apply_patch", "bash", "webfetch"),
    argsOf(["filePath", "path", "patchText", "command", "content", "newString", "edits"], output),
    output,
    fc.record({ status: fc.constantFrom("done" as const, "failed" as const), exitCode: fc.nat(1) }),
  )
  .map(([tool, args, result, more]) => call(tool, args, `${result}${code("tail", 100)}`, more))

const LONE_SURROGATE = /\p{Cs}/u

test("any call can be described", { timeout }, () => {
  fc.assert(
    fc.property(toolCall, (made) => {
      const { paths, lines } = describeCall(made)
      expect([...paths, writtenText(made.tool, made.args)].every((text) => typeof text === "string")).toBe(true)
      expect(lines === undefined || lines.from <= lines.to).toBe(true)
    }),
    runs(500),
  )
})

test("a read shows the lines that the host numbered, whatever they hold", { timeout }, () => {
  fc.assert(
    fc.property(output, fc.integer({ min: 1, max: 999 }), fc.boolean(), (text, from, more) => {
      const to = more ? from + text.split("\n").length - 1 : Number.POSITIVE_INFINITY
      fc.pre(text.split("\n").every((line) => line.length < 1990))
      expect(describeCall(read("a.ts", text, { from, more })).lines).toEqual({ from, to })
    }),
    runs(300),
  )
})

test("any output is cut to lines of plain text, and comes back as it was", { timeout }, async () => {
  stopClock()
  let digests = 0
  const holds = async (made: ReturnType<typeof call>, remark: string, query: string) => {
    const host = await startHost()
    const session = openSession(host, "ses")
    session.say("Go.")
    await session.play([call("bash", { command: "ls" })], [remark, made, made], ["Done."])
    await session.command("sweep")
    const { sent } = await session.request()
    const recalled = await session.use("recall", { ref: "3b.result" })
    const found = await session.use("recall", { query })
    await host.close()
    for (const digest of callsOf(sent)
      .map(resultOf)
      .filter((text) => /^\[pruned \w{3} #/.test(text))) {
      digests++
      expect(digest).not.toMatch(/\n(?:#(?!(?:2|3a|3b) )\d|\[pruned |\n)/)
      expect(digest).not.toMatch(/[^\P{Cc}\n\t]|\p{Cs}|\\ud[89a-f]/u)
    }
    expect(recalled.output.slice(recalled.output.indexOf("\n") + 1)).toBe(made.result)
    expect(found.output).not.toMatch(LONE_SURROGATE)
  }
  await fc.assert(fc.asyncProperty(toolCall, output, fc.constantFrom("😀", "error", "tail"), holds), runs(60))
  expect(digests).toBeGreaterThan(0)
})

test("pages add up to their text, keep to their size and split no character", { timeout }, () => {
  fc.assert(
    fc.property(output, fc.integer({ min: 4, max: 200 }), (text, bytes) => {
      const pages = paginate(text, bytes)
      expect(pages.join("")).toBe(text)
      expect(pages.filter((page) => Buffer.byteLength(page) > bytes || LONE_SURROGATE.test(page))).toEqual([])
    }),
    runs(300),
  )
})

test("a reference reads back as it was made, and other text as none or a sound one", { timeout }, () => {
  fc.assert(
    fc.property(fc.nat(1e6), fc.nat(2000), typed, (number, index, text) => {
      expect(parseReference(` #${callRef(number, index, 2).toUpperCase()}.`)).toMatchObject({ number, call: index })
      const { number: found = 0, call = 0 } = parseReference(text) ?? {}
      expect(Number.isSafeInteger(found) && call >= 0).toBe(true)
    }),
    runs(500),
  )
})

test("recall and compress answer any arguments, or refuse them in words", { timeout }, async () => {
  const { session } = await started({ debug: false })
  await session.play(...commands(14))
  const args = argsOf(["ref", "query", "lines", "page", "refs", "from", "to", "summary"], typed)
  const holds = async (tool: "recall" | "compress", given: object) => {
    const answer = await session.use(tool, given).then(
      ({ output }) => output,
      (error) => (error instanceof Refusal ? error.message : Promise.reject(error)),
    )
    expect(answer).not.toMatch(/^$|\p{Cs}/u)
  }
  await fc.assert(fc.asyncProperty(fc.constantFrom("recall", "compress"), args, holds), runs(250))
})

test("every command answers any argument, and requests go on being pruned", { timeout }, async () => {
  const { host, session } = await started()
  await session.play(...commands(8), [read("a.ts")])
  const holds = async (name: string, argument: string) => {
    expect(await session.command(`${name} ${argument}`)).not.toMatch(/^$|^The command failed/)
    await session.request()
  }
  await fc.assert(fc.asyncProperty(fc.constantFrom(...COMMANDS.map(({ name }) => name)), typed, holds), runs(150))
  expect(logOf(host)).not.toContain(" ERROR ")
})

test("whatever value is changed in a stored file, the request is made and keeps what is protected", {
  timeout,
}, async () => {
  const { host, session } = await started()
  await session.play(...commands(9), [read("a.ts", code("kept"))])
  await host.flush()
  const files = (["state", "meter"] as const).map((kind) => host.fileOf(kind, session.id))
  const sound = files.map((file) => readFileSync(file, "utf8"))
  const value = fc.oneof(fc.constantFrom(0, -1, 0.5, 1e308, "", "2", "3.thought", []), fc.jsonValue({ maxDepth: 1 }))
  const holds = async (which: number, place: number, replacement: unknown) => {
    const values = [...(sound[which] ?? "").matchAll(/(?<=[:[,])(?:"[^"]*"(?!:)|[\w.+-]+|\[\])/g)]
    const { index = 0, 0: old = "" } = values[place % values.length] ?? {}
    await host.restart(() => {
      for (const [at, text] of sound.entries()) {
        const changed = text.slice(0, index) + JSON.stringify(replacement) + text.slice(index + old.length)
        writeFileSync(files[at] ?? "", at === which ? changed : text)
      }
    })
    const text = textOfWire((await session.request()).wire)
    expect(text).toContain("Please get on with it.")
    for (const line of code("kept").split("\n")) expect(text).toContain(line)
    expect(text).not.toContain("valuemakejob1x9 ")
  }
  await fc.assert(fc.asyncProperty(fc.nat(1), fc.nat(500), value, holds), runs(100))
  expect(logOf(host)).not.toContain(" ERROR ")
})
