# AGENTS.md has no placeholders.
- name: claude-knowledge-and-skill
  format: claude
  files:
    AGENTS.md: |
      You answer questions about returns. Look in the knowledge files first.
      Letters start with {{customer name}}.
    knowledge/returns.md: |
      Returns are free for thirty days.
    .claude/skills/write-letter/SKILL.md: |
      ---
      name: write-letter
      description: How to handle write-letter.
      ---
      Follow the steps in order.
  valid: true
  quiet: true
  requires: {permissions: [], env: []}

- name: claude-mcp-variables
  format: claude
  files:
    AGENTS.md: |
      You answer questions about returns. Look in the knowledge files first.
    .mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http", "url": "https://mcp.example.com/mcp", "headers": {"Authorization": "Bearer ${DOCS_TOKEN}"}, "allowedTools": ["lookup"]}
        }
      }
  valid: true
  quiet: true
  requires: {permissions: [], env: [DOCS_TOKEN]}

- name: claude-mcp-without-allowed-tools
  format: claude
  files:
    AGENTS.md: |
      You answer questions about returns. Look in the knowledge files first.
    .mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http", "url": "https://mcp.example.com/mcp"}
        }
      }
  valid: true
  warnings:
    - {path: .mcp.json, line: 3, mentions: allowedTools}

- name: claude-mcp-is-not-json
  format: claude
  files:
    AGENTS.md: |
      You answer questions about returns. Look in the knowledge files first.
    .mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http" "url": "https://mcp.example.com/mcp"}
        }
      }
  valid: false
  errors:
    - {path: .mcp.json, line: 3}

- name: claude-mcp-sse
  format: claude
  files:
    AGENTS.md: |
      You answer questions about returns. Look in the knowledge files first.
    .mcp.json: |
      {
        "mcpServers": {
          "feed": {"type": "sse", "url": "https://mcp.example.com/events", "allowedTools": ["latest"]}
        }
      }
  valid: false
  errors:
    - {path: .mcp.json, line: 3}
