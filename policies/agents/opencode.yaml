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
      OPENCODE_CONFIG_CONTENT: '{"enabled_providers": ["anthropic"], "provider": {"anthropic": {"options": {"baseURL": "{{url}}/v1"}}}}'
  - key: OPENAI_API_KEY
    url: https://api.openai.com/v1
    url_from: OPENAI_BASE_URL
    env:
      OPENAI_API_KEY: "{{key}}"
      OPENCODE_CONFIG_CONTENT: '{"enabled_providers": ["openai"], "provider": {"openai": {"options": {"baseURL": "{{url}}"}}}}'

env:
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"

files:
  /etc/opencode/rules.md: "{{rules}}"
  /etc/opencode/opencode.json: |
    {
      "autoupdate": false,
      "share": "disabled",
      "permission": "allow",
      "instructions": ["/etc/opencode/rules.md"],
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
