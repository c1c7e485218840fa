// The parts of OpenCode 2's plugin interface that we use, under short names, and its form of permission rules.

import type { Plugin } from "@opencode/plugin"
import type { SessionContext } from "@opencode/plugin/promise/session"
import type { Rule } from "../permissions.ts"

export type Api = Plugin.Context
export type HostRequest = SessionContext
export type RequestMessage = HostRequest["messages"][number]
export type RequestPart = RequestMessage["content"][number]

export type HostSession = Awaited<ReturnType<Api["session"]["get"]>>

/** A message as the host keeps it. Those of a request are built from these, and lack times, usage and metadata. */
export type StoredMessage = Awaited<ReturnType<Api["session"]["context"]>>[number]

export type StoredStep = Extract<StoredMessage, { type: "assistant" }>

export type HostEvent = ReturnType<Api["event"]["subscribe"]> extends AsyncIterable<infer Event> ? Event : never

export const modelName = ({ providerID, id }: { providerID: string; id: string }): string => `${providerID}/${id}`

type HostRule = { action: string; resource: string; effect: Rule["action"] }

export const readRules = (rules: readonly HostRule[] = []): Rule[] =>
  rules.map(({ action, resource, effect }) => ({ permission: action, pattern: resource, action: effect }))

export const hostRule = ({ permission, pattern, action }: Rule): HostRule => ({
  action: permission,
  resource: pattern,
  effect: action,
})
