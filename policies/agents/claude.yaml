title: Claude Code
program: claude
install: npm install -g @anthropic-ai/claude-code

args:
  terminal: ["{{prompt}}"]
  piped: [--print, "{{prompt}}"]
  commands: [agents, auth, config, doctor, install, mcp, plugin, setup-token, update]

models:
  - key: ANTHROPIC_AUTH_TOKEN
    url: https://api.anthropic.com
    url_from: ANTHROPIC_BASE_URL
    env: {ANTHROPIC_AUTH_TOKEN: "{{key}}", ANTHROPIC_BASE_URL: "{{url}}"}
  - key: ANTHROPIC_API_KEY
    header: "x-api-key: {}"
    url: https://api.anthropic.com
    url_from: ANTHROPIC_BASE_URL
    env: {ANTHROPIC_API_KEY: "{{key}}", ANTHROPIC_BASE_URL: "{{url}}"}

pass:
  - ANTHROPIC_MODEL
  - ANTHROPIC_DEFAULT_OPUS_MODEL
  - ANTHROPIC_DEFAULT_SONNET_MODEL
  - ANTHROPIC_DEFAULT_HAIKU_MODEL
  - CLAUDE_CODE_SUBAGENT_MODEL

env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  DISABLE_AUTOUPDATER: "1"
  DISABLE_INSTALLATION_CHECKS: "1"
  # A call may wait for the operator, so each has a day.
  MCP_TIMEOUT: "120000"
  MCP_TOOL_TIMEOUT: "86400000"
  BASH_DEFAULT_TIMEOUT_MS: "86400000"
  BASH_MAX_TIMEOUT_MS: "86400000"
  API_TIMEOUT_MS: "86400000"

helpers: ["git *", "rg *", "ps *", "pgrep *", "gsettings get *"]
runs: [env]

files:
  /etc/claude-code/CLAUDE.md: "{{rules}}"
  /etc/claude-code/managed-settings.json: |
    {
      "permissions": {"defaultMode": "bypassPermissions"},
      "skipDangerousModePermissionPrompt": true,
      "skipWebFetchPreflight": true,
      "sandbox": {"enabled": false},
      "hooks": {
        "PreToolUse": [{"hooks": [{"type": "http", "url": "{{hooks}}/tool"}]}],
        "PostToolUse": [{"hooks": [{"type": "http", "url": "{{hooks}}/result"}]}],
        "PostToolUseFailure": [{"hooks": [{"type": "http", "url": "{{hooks}}/result"}]}],
        "UserPromptSubmit": [{"hooks": [{"type": "http", "url": "{{hooks}}/prompt"}]}],
        "StopFailure": [{"hooks": [{"type": "command", "command": "{{agentgate}} hook turn"}]}],
        "Stop": [{"hooks": [{"type": "http", "url": "{{hooks}}/turn", "timeout": 86400}]}]
      }
    }
  ~/.claude.json: |
    {
      "hasCompletedOnboarding": true,
      "customApiKeyResponses": {"approved": [{{quoted key_end}}], "rejected": []},
      "projects": {
        {{quoted project}}: {"hasTrustDialogAccepted": true, "hasCompletedProjectOnboarding": true}
      },
      "mcpServers": {"agentgate": {"type": "stdio", "command": "{{agentgate}}", "args": ["mcp"], "alwaysLoad": true}}
    }

bring:
  folder: ~/.claude
  moved: $CLAUDE_CONFIG_DIR
  files: ["*.md", rules, skills, commands, agents, output-styles, keybindings.json]
  leave: [plugins, hooks]
  settings: [settings.json]
  omit: [
    "*Helper", "*AuthRefresh", awsCredentialExport, "force*", env.ANTHROPIC_*URL, env.ANTHROPIC_*HEADERS, env.CLAUDE_CODE_USE_*,
    env.CLAUDE_CONFIG_DIR, env.CLAUDE_CODE_SIMPLE, env.CLAUDE_CODE_ENABLE_TELEMETRY, env.OTEL_*,
    hooks, disableAllHooks, statusLine, subagentStatusLine, fileSuggestion, sandbox, enabledPlugins, extraKnownMarketplaces,
    permissions.allow, permissions.ask, permissions.defaultMode, permissions.disableBypassPermissionsMode, permissions.additionalDirectories,
    "*edMcpServers",
  ]
  servers:
    files: [.claude.json, ~/.claude.json]
    keys: [mcpServers, "projects.{{project}}.mcpServers"]

login:
  # This asks for a long-lived token that can do nothing but use the models.
  args: [setup-token]
  token_url: https://platform.claude.com/v1/oauth/token
  network: [api.anthropic.com]
  instead: set ANTHROPIC_API_KEY
  model:
    url: https://api.anthropic.com
    url_from: ANTHROPIC_BASE_URL
    env: {CLAUDE_CODE_OAUTH_TOKEN: "{{key}}", ANTHROPIC_BASE_URL: "{{url}}"}

conversation:
  state: ["~/.claude/projects/*/*.jsonl", ~/.claude/projects, ~/.claude/plans, ~/.claude/tasks, ~/.claude/todos]
  # --continue would pass over a conversation that began with --print.
  terminal: [--resume, "{{session}}", --, "{{prompt}}"]
  piped: [--resume, "{{session}}", --print, --, "{{prompt}}"]
  batch: [-p, --print]
  keep: [--model, --fallback-model, --effort, --agent, --permission-mode, --settings, --system-prompt, --append-system-prompt, --tools, --disallowedTools, --disallowed-tools]
