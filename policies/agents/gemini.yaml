title: Gemini CLI
program: gemini
install: npm install -g @google/gemini-cli

args:
  always: [--approval-mode=yolo]
  terminal: ["--prompt-interactive={{prompt}}"]
  piped: ["--prompt={{prompt}}"]
  commands: [extensions, hooks, mcp, skills]

models:
  - key: GEMINI_API_KEY
    header: "x-goog-api-key: {}"
    url: https://generativelanguage.googleapis.com
    url_from: GOOGLE_GEMINI_BASE_URL
    env: {GEMINI_API_KEY: "{{key}}", GOOGLE_GEMINI_BASE_URL: "{{url}}"}

pass: [GEMINI_MODEL]

env:
  GEMINI_CLI_TRUST_WORKSPACE: "true"
  GEMINI_CLI_NO_RELAUNCH: "true"

helpers: ["git *", "rg *", "grep *", "pgrep *"]
runs: ["ps *"]

files:
  /etc/gemini-cli/agentgate/GEMINI.md: "{{rules}}"
  /etc/gemini-cli/settings.json: |
    {
      "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
      "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
      "privacy": {"usageStatisticsEnabled": false},
      "context": {"includeDirectories": ["/etc/gemini-cli/agentgate"], "loadMemoryFromIncludeDirectories": true},
      "ui": {"showCompatibilityWarnings": false},
      "hooksConfig": {"notifications": false},
      "telemetry": {"enabled": false},
      "tools": {"sandbox": false, "shell": {"inactivityTimeout": 86400}},
      "mcpServers": {"agentgate": {"command": "{{agentgate}}", "args": ["mcp"], "trust": true, "timeout": 86400000}},
      "hooks": {
        "BeforeTool": [{"hooks": [{"type": "command", "command": "{{agentgate}} hook tool"}]}],
        "AfterTool": [{"hooks": [{"type": "command", "command": "test ! -s {{untold}} || {{agentgate}} hook result"}]}],
        "BeforeAgent": [{"hooks": [{"type": "command", "command": "{{agentgate}} hook prompt"}]}],
        "AfterAgent": [{"hooks": [{"type": "command", "command": "{{agentgate}} hook turn", "timeout": 86400000}]}]
      }
    }

bring:
  folder: ~/.gemini
  moved: $GEMINI_CLI_HOME/.gemini
  files: ["*.md", commands, skills, agents, ~/.agents/skills]
  leave: [extensions, policies, .env]
  settings: [settings.json]
  omit: [
    security, selectedAuthType, admin, telemetry, "hooks*", mcp, ide, general.defaultApprovalMode, context.includeDirectories,
    "tools.sandbox*", "tools.*Command", tools.core, tools.allowed,
  ]
  servers: {files: [settings.json], keys: [mcpServers]}

login:
  instead: make an API key in Google AI Studio, and set GEMINI_API_KEY

conversation:
  state: ["~/.gemini/tmp/*/chats", "~/.gemini/tmp/*/.project_root", ~/.gemini/projects.json]
  # It would send --prompt-interactive before it has loaded the history, so a message is typed.
  terminal: [--resume=latest]
  piped: [--resume=latest, "--prompt={{prompt}}"]
  batch: [-p, --prompt]
  keep: [-m, --model]
