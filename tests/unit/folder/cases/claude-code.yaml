- name: claude-code-project
  format: claude-code
  files:
    CLAUDE.md: |
      You answer questions about returns. The policy is in @docs/policy.md.
    docs/policy.md: Returns are free for thirty days.
    docs/other.md: A document that the agent may look up.
    src/hooks/use.ts: ""
    tsconfig.app.json: "{}"
    .claude/rules/tone.md: Be brief.
    .claude/commands/refund.md: Refund order $0.
    .claude/skills/letter/SKILL.md: |
      ---
      description: Writes a letter.
      version: 1.0
      author: Ann
      allowed-tools: Bash(git add *) Read
      ---
      Follow template.md.
    .claude/skills/letter/template.md: Dear customer,
    .claude/agents/checker.md: |
      ---
      name: checker
      description: Checks a letter.
      tools: Read, Grep
      color: blue
      ---
      Check the letter.
    .claude/settings.json: |
      {"permissions": {"allow": ["Bash(ls:*)"], "deny": ["Read(./private/**)"], "defaultMode": "acceptEdits"}}
  valid: true
  quiet: true
  requires: {permissions: [], env: []}

- name: claude-code-plugin-with-hook-and-server
  format: claude-code
  agent: shop
  files:
    .claude-plugin/plugin.json: |
      {
        "name": "shop",
        "author": {"name": "Ann"},
        "category": "sales",
        "userConfig": {"token": {"type": "string", "title": "T", "description": "D", "required": true, "sensitive": true}}
      }
    .mcp.json: |
      {"orders": {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"], "env": {"TOKEN": "${user_config.token}"}}}
    server.py: ""
    hooks/hooks.json: |
      {"description": "D", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/hooks/stop.sh"}]}]}}
    hooks/stop.sh: ""
    CONNECTORS.md: Notes.
    agents/README.md: Notes.
  valid: true
  quiet: true
  requires: {permissions: [allowShell, mcp.allowStdio], env: [CLAUDE_PLUGIN_OPTION_TOKEN]}

- name: claude-code-agent-plugin
  format: claude-code
  agent: shop.tools
  files:
    plugin.json: |
      {"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "shop.tools",
       "skills": "./more"}
    mcp.json: |
      {"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
       "mcpServers": {"orders": {"type": "stdio", "command": "./server", "args": ["${PLUGIN_DATA}"]}}}
    skills/a/SKILL.md: "---\nname: a\ndescription: D\n---\nDo it.\n"
    commands/b.md: Do it.
  valid: true
  warnings:
    - {path: plugin.json, line: 2, mentions: skills}
    - {path: commands/b.md, mentions: an Agent Plugin has no commands}
  requires: {permissions: [mcp.allowStdio], env: []}

- name: claude-code-manifest-is-not-json
  format: claude-code
  files:
    .claude-plugin/plugin.json: |
      {
        "name": "shop",
      }
  valid: false
  errors:
    - {path: .claude-plugin/plugin.json, line: 2, mentions: trailing comma}

- name: claude-code-manifest-mistakes
  format: claude-code
  files:
    .claude-plugin/plugin.json: |
      {
        "name": "My Shop",
        "commands": "../shared",
        "hooks": "./hooks/gone.json",
        "agents": 5,
        "skills": "./gone",
        "author": "Ann",
        "mcpServer": {},
        "lspServers": {"go": {"command": "gopls"}}
      }
  valid: false
  errors:
    - {line: 2, mentions: cannot name a plugin}
    - {line: 3, mentions: leaves the plugin}
    - {line: 4, mentions: not in the plugin}
    - {line: 5, mentions: wrong type}
  warnings:
    - {line: 6, mentions: not in the plugin}
    - {line: 7, mentions: wrong type}
    - {line: 8, mentions: did you mean "mcpServers"}
    - {line: 9, mentions: no effect}

- name: claude-code-settings-mistakes
  format: claude-code
  files:
    .claude/settings.json: |
      {
        "permissions": {"defaultMode": "plan"},
        "env": {"API_TOKEN": "kiwi-4471", "MAX_THINKING_TOKENS": "1000"},
        "mcpServers": {},
        "statusLine": {"type": "command", "command": "echo kiwi-4471"},
        "agent": "nobody"
      }
  valid: false
  errors:
    - {line: 6, mentions: names no subagent}
  warnings:
    - {line: 2, mentions: limits nothing}
    - {line: 3, mentions: credential}
    - {line: 4, mentions: .mcp.json}
    - {line: 5, mentions: no effect}
  never: [kiwi-4471, MAX_THINKING_TOKENS]

- name: claude-code-disabled-server
  format: claude-code
  files:
    .claude/settings.local.json: |
      {"disabledMcpjsonServers": ["files"]}
    .mcp.json: |
      {"mcpServers": {
        "files": {"command": "serve"}
      }}
  valid: true
  warnings:
    - {path: .mcp.json, line: 2, mentions: disabledMcpjsonServers}
  requires: {permissions: []}
