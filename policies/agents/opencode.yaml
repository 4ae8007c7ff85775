title: OpenCode
program: opencode
install: npm install -g opencode-ai

args:
  terminal: ["--prompt={{prompt}}"]
  piped: [run, "{{prompt}}"]
  commands: [agent, auth, debug, export, import, mcp, models, run, serve, session, stats]

models:
  - key: ANTHROPIC_API_KEY
    header: "x-api-key: {}"
    url: https://api.anthropic.com
    url_from: ANTHROPIC_BASE_URL
    env:
      ANTHROPIC_API_KEY: "{{key}}"
      OPENCODE_CONFIG_CONTENT: '{"enabled_providers": ["anthropic"], "provider": {"anthropic": {"options": {"baseURL": "{{url_v1}}"}}}}'
  - key: OPENAI_API_KEY
    url: https://api.openai.com/v1
    url_from: OPENAI_BASE_URL
    env:
      OPENAI_API_KEY: "{{key}}"
      OPENCODE_CONFIG_CONTENT: '{"enabled_providers": ["openai"], "provider": {"openai": {"options": {"baseURL": "{{url}}"}}}}'
  - key: GEMINI_API_KEY
    header: "x-goog-api-key: {}"
    url: https://generativelanguage.googleapis.com
    url_from: GOOGLE_GEMINI_BASE_URL
    env:
      GOOGLE_GENERATIVE_AI_API_KEY: "{{key}}"
      OPENCODE_CONFIG_CONTENT: '{"enabled_providers": ["google"], "provider": {"google": {"options": {"baseURL": "{{url}}/v1beta"}}}}'

env:
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
  # A call may wait for the operator, so it has a day.
  OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS: "86400000"

helpers: ["git *", "rg *", "pgrep *"]
# What git runs when it packs the snapshots for /undo.
runs: ["/*/git-core/git *"]

files:
  /etc/opencode/rules.md: "{{rules}}"
  # These two keep it from installing its package for plugins at each start.
  ~/.config/opencode/node_modules/.keep: ""
  ~/.config/opencode/package-lock.json: '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"} } } }'
  # OpenCode has no hooks but a plugin's.
  /etc/opencode/agentgate.js: |
    const hook = (event, input) =>
      fetch(`{{hooks}}/${event}`, {method: "POST", body: JSON.stringify(input)}).then((reply) => reply.json()).catch(() => ({}))

    export const Agentgate = async () => {
      const children = new Set(), said = new Map()
      return {
        "chat.message": async ({sessionID}, {parts}) => {
          if (!children.has(sessionID)) await hook("prompt", {session_id: sessionID, prompt: parts.map((part) => part.text ?? "").join("\n")})
        },
        "tool.execute.before": async ({tool, sessionID}, {args}) => {
          await hook("tool", {session_id: sessionID, tool_name: tool, tool_input: args})
        },
        "tool.execute.after": async (_, result) => {
          if (typeof result?.output !== "string") return
          const untold = (await hook("result", {})).hookSpecificOutput?.additionalContext
          if (untold) result.output += "\n" + untold
        },
        "experimental.text.complete": async ({sessionID}, {text}) => void said.set(sessionID, text),
        event: async ({event: {type, properties}}) => {
          if (type === "session.created" && properties.info.parentID) children.add(properties.info.id)
          if (type === "session.idle" && !children.has(properties.sessionID)) {
            await hook("turn", {session_id: properties.sessionID, last_assistant_message: said.get(properties.sessionID) ?? ""})
          }
        },
      }
    }
  /etc/opencode/opencode.json: |
    {
      "autoupdate": false,
      "share": "disabled",
      "permission": "allow",
      "instructions": ["/etc/opencode/rules.md"],
      "plugin": ["file:///etc/opencode/agentgate.js"],
      "mcp": {"agentgate": {"type": "local", "command": ["{{agentgate}}", "mcp"], "timeout": 86400000}}
    }

bring:
  folder: ~/.config/opencode
  moved: $XDG_CONFIG_HOME/opencode
  files: ["*.md", command, commands, agent, agents, skill, skills, themes, ~/.agents/skills, ~/.claude/CLAUDE.md, ~/.claude/skills]
  leave: [plugin, plugins, tool, tools]
  settings: [opencode.json, opencode.jsonc, config.json, tui.json]
  omit: ["*provider*", permission, "agent.*.permission", plugin, share, autoshare, autoupdate, server, enterprise, experimental.openTelemetry]
  servers: {files: [opencode.jsonc, opencode.json, config.json], keys: [mcp]}

conversation:
  state: [~/.local/share/opencode/opencode.db, ~/.local/share/opencode/opencode.db-wal]
  # With --continue it ignores --prompt, so a message is typed.
  terminal: [--continue]
  piped: [run, --continue, --, "{{prompt}}"]
  batch: [run]
  keep: [-m, --model, --agent]
