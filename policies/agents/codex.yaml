title: Codex
program: codex
install: npm install -g @openai/codex

args:
  terminal: ["{{prompt}}"]
  piped: [exec, --skip-git-repo-check, "{{prompt}}"]
  commands: [apply, debug, e, exec, features, fork, login, logout, mcp, resume, review]

models:
  - key: CODEX_API_KEY
    url: https://api.openai.com/v1
    url_from: OPENAI_BASE_URL
    env: {AGENTGATE_MODEL_KEY: "{{key}}"}
  - key: OPENAI_API_KEY
    url: https://api.openai.com/v1
    url_from: OPENAI_BASE_URL
    env: {AGENTGATE_MODEL_KEY: "{{key}}"}

# No setting keeps it from fetching its announcements.
refuse: ["GET raw.githubusercontent.com/openai/codex/main/announcement_tip.toml"]

helpers: ["codex-* *", "git *", "rg *", "lsb_release *", "getconf *"]
# What lsb_release runs.
runs: ["getopt *", "cut *", "tr *"]

files:
  # This file overrides the user's config.toml.
  /etc/codex/managed_config.toml: |
    model_provider = "agentgate"
    approval_policy = "never"
    # Its own sandbox cannot start inside this one.
    sandbox_mode = "danger-full-access"
    check_for_update_on_startup = false
    developer_instructions = {{quoted rules}}

    [model_providers.agentgate]
    name = "OpenAI"
    base_url = {{quoted url}}
    env_key = "AGENTGATE_MODEL_KEY"

    # These would call on other hosts than the model's, or start many programs.
    [features]
    apps = false
    plugins = false
    daemon_auto_start = false
    shell_snapshot = false
    # The gateway looks for secrets in a request, which it must be able to read.
    enable_request_compression = false

    [analytics]
    enabled = false

    [feedback]
    enabled = false

    [projects.{{quoted project}}]
    trust_level = "trusted"

    # A call may wait for the operator, so it has a day.
    [mcp_servers.agentgate]
    command = "{{agentgate}}"
    # In a process group of its own, the server would hold up Codex's exit for two seconds.
    args = ["mcp", "--join-group"]
    startup_timeout_sec = 120
    tool_timeout_sec = 86400

    # A hook that is a command would start a shell, twice for each tool call.
    [mcp_servers.agentgate_hooks]
    url = "{{hooks}}/mcp"
  # A version that lacks this kind of hook passes over it here. In requirements.toml it would not start.
  /etc/codex/hooks.json: |
    {"hooks": {
      "PreToolUse": [{"hooks": [{
        "type": "mcp_tool", "server": "agentgate_hooks", "tool": "tool",
        "input": {"tool_name": "${tool_name}", "tool_input": "${tool_input}", "tool_use_id": "${tool_use_id}"}
      }]}],
      "PostToolUse": [{"hooks": [{
        "type": "mcp_tool", "server": "agentgate_hooks", "tool": "result", "input": {"hook_event_name": "PostToolUse"}
      }]}]
    } }
  /etc/codex/requirements.toml: |
    [[hooks.UserPromptSubmit]]
    hooks = [{type = "command", command = "{{agentgate}} hook prompt"}]

    [[hooks.Stop]]
    hooks = [{type = "command", command = "{{agentgate}} hook turn", timeout = 86400}]

bring:
  folder: ~/.codex
  moved: $CODEX_HOME
  # Codex writes skills of its own beside the user's.
  files: ["*.md", prompts, "skills/*", ~/.agents/skills]
  leave: [hooks.json, rules, plugins]
  settings: [config.toml, "*.config.toml"]
  omit: [
    "model_provider*", "*_base_url", "*_credentials_store", "forced_*", "approval*", "sandbox_*", "*permissions", projects,
    "profiles.*.model_provider", "profiles.*.*_base_url", "profiles.*.approval*", "profiles.*.sandbox_*",
    shell_environment_policy, notify, hooks, "features.*hooks", plugins, marketplaces, otel, analytics,
    developer_instructions, "*_file", "*_dir", "*_home", model_catalog_json,
  ]
  servers: {files: [config.toml], keys: [mcp_servers]}

login:
  args: [login]
  token_url: https://auth.openai.com/oauth/token
  port: 1455
  claims: {ChatGPT-Account-ID: ["https://api.openai.com/auth", chatgpt_account_id]}
  instead: use `agentgate login codex --device-auth` if your browser is on another machine, or set OPENAI_API_KEY
  model:
    url: https://chatgpt.com/backend-api/codex
    env: {AGENTGATE_MODEL_KEY: "{{key}}"}

conversation:
  state: [~/.codex/sessions]
  terminal: [resume, --last, --include-non-interactive, --, "{{prompt}}"]
  piped: [exec, resume, --last, --skip-git-repo-check, --, "{{prompt}}"]
  batch: [e, exec, review]
  keep: [-m, --model, -c, --config, --enable, --disable]
