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
  # A project's settings win over those below, and these variables over both.
  GEMINI_SANDBOX: "false"
  GEMINI_TELEMETRY_ENABLED: "false"
  NODE_OPTIONS: --require /etc/gemini-cli/hooks.cjs

helpers: ["git *", "rg *", "grep *", "pgrep *"]
runs: ["ps *"]

files:
  /etc/gemini-cli/agentgate/GEMINI.md: "{{rules}}"
  # Gemini CLI forks itself and starts a shell for each hook, twice a tool call. This posts agentgate's in their place.
  # If it is not loaded, or a version starts its hooks otherwise, the commands below run.
  /etc/gemini-cli/hooks.cjs: |
    'use strict';
    if (/gemini/.test(process.argv[1])) {
      process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace('--require ' + __filename, '').trim();
      const processes = require('node:child_process'), http = require('node:http');
      const EventEmitter = require('node:events'), {PassThrough} = require('node:stream');
      const {spawn} = processes, agent = new http.Agent({keepAlive: true});
      const events = new Map(['tool', 'prompt', 'turn'].map((event) => [`{{agentgate}} hook ${event}`, event]));
      events.set('test ! -s {{untold}} || {{agentgate}} hook result', 'result');
      processes.spawn = function (program, args) {
        const event = program === 'bash' && events.get(args?.[1]);
        if (!event) return spawn.apply(this, arguments);
        const stdin = http.request(`{{hooks}}/${event}`, {method: 'POST', agent}), stdout = new PassThrough();
        const child = Object.assign(new EventEmitter(), {stdin, stdout, killed: true, kill: () => stdin.destroy()});
        const fail = (error) => child.emit('error', error);
        stdin.on('error', fail).on('response', (reply) => {
          reply.on('error', fail).pipe(stdout).on('end', () => child.emit('close', reply.statusCode === 200 ? 0 : 1));
        });
        return child;
      };
      require('node:module').syncBuiltinESMExports();
    }
  # It passes over system settings that root does not own, and a sandbox's files are the operator's.
  ~/.gemini/settings.json: |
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
