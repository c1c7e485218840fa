// The rules that the source and the package keep to.
import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"
import { expect, test } from "vitest"

const LIB = join(import.meta.dirname, "../../lib")

/** A folder may import only from those before it. */
const LAYERS =
  "policy.ts common log transcript tidy strategies config providers billing pruning session tools forecast commands tui host delegation".split(
    " ",
  )

const files = readdirSync(LIB, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".ts"))
  .map((name) => {
    const text = readFileSync(join(LIB, name), "utf8")
    const imports = [...text.matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, path]) =>
      path.startsWith(".") ? relative(LIB, join(LIB, dirname(name), path)).replaceAll(sep, "/") : path,
    )
    const types = [...text.matchAll(/^(?:export )?type (\w+)\b.*=/gm)].map(([, type]) => type)
    return { name: name.replaceAll(sep, "/"), imports, types }
  })

const offending = (forbids) =>
  files.flatMap(({ name, imports }) => imports.filter((path) => forbids(name, path)).map((path) => `${name} → ${path}`))

const layerOf = (path) => LAYERS.indexOf(path.split("/")[0])

test("every folder has its place among the layers", () => {
  expect(new Set(files.map(({ name }) => name.split("/")[0]))).toEqual(new Set(LAYERS))
})

test("imports point one way", () => {
  expect(offending((name, path) => layerOf(path) > layerOf(name))).toEqual([])
})

test("only an adapter knows its host", () => {
  const versionOf = (path) => /^(?:host\/v|delegation\/opencode-)(\d)/.exec(path)?.[1]
  expect(offending((name, path) => path.startsWith("@opencode") && !versionOf(name))).toEqual([])
  expect(offending((name, path) => versionOf(path) && versionOf(path) !== versionOf(name))).toEqual([])
})

test("deciding what to cut involves no files, and nothing opens a network connection", () => {
  const isPure = (name) => /^(transcript|tidy|strategies|providers|billing|pruning)\//.test(name)
  expect(offending((name, path) => isPure(name) && path.startsWith("node:fs"))).toEqual([])
  expect(offending((_, path) => /^(node:)?(net|https?|http2|tls|dgram|dns|child_process)$/.test(path))).toEqual([])
})

test("no two types share a name", () => {
  const types = files.flatMap(({ types }) => types)
  expect(types.filter((type, at) => types.indexOf(type) !== at)).toEqual([])
})

test("the package has no peer dependency and no script that an install would run", () => {
  const { peerDependencies, scripts } = JSON.parse(readFileSync(join(LIB, "../package.json"), "utf8"))
  expect(peerDependencies).toBeUndefined()
  expect(Object.keys(scripts).filter((name) => /^(build|prepare|prepack|(pre|post)?install)$/.test(name))).toEqual([])
})
