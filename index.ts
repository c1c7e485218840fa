// The plugin's entry. OpenCode 1 starts it through `server`, and OpenCode 2 through `setup`.

import { delegationOnOpenCode1 } from "./lib/delegation/opencode-1.ts"
import { delegationOnOpenCode2 } from "./lib/delegation/opencode-2.ts"
import { PLUGIN_ID } from "./lib/host/start.ts"
import { createServer } from "./lib/host/v1/server.ts"
import type { Api } from "./lib/host/v2/api.ts"
import { setUp } from "./lib/host/v2/setup.ts"

export default {
  id: PLUGIN_ID,
  server: createServer(delegationOnOpenCode1),
  setup: (api: Api): ReturnType<typeof setUp> => setUp(api, delegationOnOpenCode2),
}
