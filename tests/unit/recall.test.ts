// The recall tool.
import { expect, test } from "vitest"
import {
  answer,
  call,
  code,
  edit,
  idle,
  read,
  shell,
  step,
  thinking,
  user,
  write,
} from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { recallTool } from "../../lib/tools/recall.ts"

/** Recalls from a session in which these steps, numbered from 2, are long past. */
async function past(...steps) {
  const chat = conversation({ options: { schedule: "eager" } })
  await chat.after(user("Go"), ...steps, ...idle(40))
  const recall = async (args) => (await chat.use(recallTool, args)).text
  return { chat, recall, body: async (args) => (await recall(args)).replace(/^.*\n/, "") }
}

test("a result, its arguments, what was written and the reasoning all come back verbatim", async () => {
  const output = "tabs\tand\r\nNUL\0 and 中文\n"
  const { body } = await past(thinking("Why I did it.", step(shell("make", output), write("a.ts", code("written")))))
  expect(await body({ ref: "2a" })).toBe(output)
  expect(await body({ ref: "2a.args" })).toBe("command: make")
  expect(await body({ ref: "2b" })).toContain(code("written"))
  expect(await body({ ref: "2.thought" })).toBe("Why I did it.")
})

test.for([2, "#2", " 2 ", "[#2]", "2A", "ref 2"])("the reference may be written as %j", async (ref) => {
  const { body } = await past(step(shell("make")))
  expect(await body({ ref, query: "", lines: null, page: 0 })).toBe(code("make"))
})

test("a marker's range lists its calls, or narrows a query", async () => {
  const { recall } = await past(step(shell("a")), step(shell("b")), step(shell("c")))
  expect(await recall({ ref: "#2-3" })).toMatch(/one at a time:\n#2 bash `a`\n#3 bash `b`$/)
  expect(await recall({ ref: "2-3", query: "compute(70)" })).toContain("2 matches of the phrase")
})

test("an image comes back", async () => {
  const media = [{ mime: "image/png", url: "data:image/png;base64,AAAA" }]
  const { chat } = await past(step(call("shot", {}, "Taken.", { media })))
  expect((await chat.use(recallTool, { ref: "2" })).media).toEqual(media)
})

test.for([
  ["many lines", code("long", 30_000)],
  ["one line", "😀é".repeat(30_000)],
])("a long text of %s comes in pages that join up to it", async ([, text]) => {
  const { recall, body } = await past(step(shell("make", text)))
  const count = Number(/Page 1 of (\d+)/.exec(await recall({ ref: "2" }))[1])
  const pages = await Promise.all(Array.from({ length: count }, (_, at) => body({ ref: "2", page: at + 1 })))
  expect(pages.join("")).toBe(text)
  for (const page of pages) expect(Buffer.byteLength(page)).toBeLessThan(50_000)
  await expect(recall({ ref: "2", page: count + 1 })).rejects.toThrow(`${count} pages`)
})

test("a line range of a read uses the file's own numbers", async () => {
  const { body } = await past(step(read("a.ts", `${code("pad")}\nten\neleven\ntwelve`, { from: 23 })))
  expect(await body({ ref: "2", lines: "100-101" })).toBe("100: ten\n101: eleven")
  await expect(body({ ref: "2", lines: "1-5" })).rejects.toThrow("lines 23-102")
})

test("a first line that shares its line with the opening tag is in its range", async () => {
  const made = read("a.ts", `first\n${code("pad")}`)
  const { body } = await past(step({ ...made, result: made.result.replace("<content>\n", "<content>") }))
  expect(await body({ ref: "2", lines: "1-2" })).toContain("1: first\n2: ")
})

test("file text says when it is from, and whether the file was written since", async () => {
  const { recall } = await past(step(read("a.ts")), step(read("b.ts")), step(edit("a.ts")))
  expect(await recall({ ref: "2" })).toMatch(/42 steps ago.*has been written since, last by #4/)
  expect(await recall({ ref: "3" })).toContain("No write or edit has changed the file since")
})

test("a fact planted early is found by a query, with its reference, and a long line around the match", async () => {
  const line = `${"x".repeat(5000)} The Port is 8731 ${"y".repeat(5000)}`
  const { recall } = await past(step(shell("a")), step(shell("env", `${code("pad")}\n${line}`)))
  const found = await recall({ query: "the port is" })
  expect(found).toMatch(/#3 bash `env`\n {2}78: …x+ The Port is 8731 y+…$/)
  expect(found.length).toBeLessThan(500)
  expect(await recall({ query: "8731 port" })).toContain("#3")
})

test("a query is text, not a pattern", async () => {
  const { recall } = await past(step(shell("a", `${"a".repeat(5000)}!\n(a+)+$ is costly`)))
  expect(await recall({ query: "(a+)+$" })).toContain("1 match of the phrase")
})

test("a query reaches what a compaction hid, the user's words too", async () => {
  const chat = conversation()
  await chat.play(user("The password hint is walrus."), answer("Noted."), user("Next"))
  chat.world.visibleFrom = 2
  expect((await chat.use(recallTool, { query: "walrus" })).text).toContain("#1, an earlier message from the user")
})

test.for([{ ref: "999" }, { ref: "2z" }, { ref: "m0042" }, {}])("%j says what to try", async (args) => {
  const { recall } = await past(step(shell("make")))
  await expect(recall(args)).rejects.toThrow(/such as "12".*query/)
})

test("every reference still resolves after a restart", async () => {
  const { chat, body } = await past(step(shell("a")), step(shell("b")))
  chat.world.visibleFrom = 20
  chat.restart()
  await chat.request()
  expect(await body({ ref: "3" })).toBe(code("b"))
})

test("only this session's markers are refused in a file; text that discusses markers is not", async () => {
  const { chat } = await past(step(shell("a")))
  const [marker] = /\[pruned .*/.exec(await chat.after())
  expect(await chat.engine.markerIn(chat.id, `const a = 1\n${marker}`)).toMatchObject({ ref: "2" })
  expect(await chat.engine.markerIn(chat.id, "Markers look like [pruned abc #2; recall by number].")).toBeUndefined()
})
