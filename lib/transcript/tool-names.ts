// What the model calls our tools. Each goes by a second name where another plugin has a tool with its usual one.

/** The descriptions of the tools that are not ours, by name. */
export type OtherTools = ReadonlyMap<string, string>

export const secondName = (tool: string): string => `secateur_${tool}`

export const nameInForce = (tool: string, otherTools: OtherTools | undefined): string =>
  otherTools?.has(tool) ? secondName(tool) : tool
