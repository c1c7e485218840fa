// An npm registry on loopback that serves this package's dependencies from node_modules, so that installs work offline.
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { CHECKOUT } from "./rig.ts"

const manifestIn = (directory: string): { version: string; dependencies?: object } =>
  JSON.parse(readFileSync(join(directory, "package.json"), "utf8"))

export async function startRegistry(): Promise<{ url: string; close(): void }> {
  const modules = join(CHECKOUT, "node_modules")
  const served = Object.keys(manifestIn(CHECKOUT).dependencies ?? {})
  const server = createServer((request, response) => {
    const [name = "", tarball] = decodeURIComponent(request.url ?? "")
      .slice(1)
      .split("/-/")
    if (!served.includes(name)) return response.writeHead(404).end("{}")
    if (tarball) return response.end(execFileSync("tar", ["-c", "-C", modules, name], { maxBuffer: 2 ** 28 }))
    const manifest = manifestIn(join(modules, name))
    const versions = { [manifest.version]: { ...manifest, dist: { tarball: `${url}/${name}/-/package.tar` } } }
    response.end(JSON.stringify({ name, "dist-tags": { latest: manifest.version }, versions }))
  })
  // Closing an idle connection races with the client's next request on it.
  server.keepAliveTimeout = 0
  await once(server.listen(0, "127.0.0.1"), "listening")
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return { url, close: () => void server.close() }
}
