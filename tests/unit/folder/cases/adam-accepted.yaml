- name: adam-minimal
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
  valid: true
  agent: desk
  quiet: true
  requires: {permissions: [], env: []}

# The folder is the agent directory, and is not called `agent`.
- name: adam-directory-given-directly
  format: adam
  files:
    instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    subagents/checker.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
  valid: true
  agent: desk
  quiet: true

- name: adam-single-entry-under-agents
  format: adam
  files:
    agents/desk/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
  valid: true
  agent: desk
  quiet: true

- name: adam-every-kind-of-file
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      model: large
      tools: [ask_user, docs__search]
      skills: [refunds, shipping]
      preload_skills: [refunds]
      limits:
        max_turns: 12
        maxToolCalls: 40
      vars:
        shop: Example Shop
        tone: friendly
      card:
        name: Order desk
        skills:
          - id: orders
            name: Orders
            description: Finds an order.
            tags: [orders]
      ---
      You work for {{shop}}.
    agent/instructions/10-tone.md: |
      Be {{ tone }}.
    agent/mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http", "url": "https://mcp.example.com/mcp", "tools": ["search", "fetch"]}
        }
      }
    agent/skills/refunds/SKILL.md: |
      ---
      name: refunds
      description: How to handle refunds.
      ---
      Follow the steps in order.
    agent/skills/refunds/references/limits.txt: |
      Thirty days.
    agent/skills/shipping.md: |
      ---
      name: shipping
      description: How to handle shipping.
      ---
      Follow the steps in order.
    agent/subagents/checker.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
    agent/subagents/editor.agent.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
    agent/subagents/planner/instructions.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
    agent/README.md: |
      Notes for maintainers.
  valid: true
  agent: desk
  quiet: true
  requires: {permissions: [], env: []}

# The rule on secret-like keys applies only to top-level keys of an agent, and not to skills.
- name: adam-secret-like-names-below-the-top-level
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      vars:
        token: voucher
      metadata:
        secret: false
      ---
      Call a gift code a {{token}}.
    agent/skills/refunds.md: |
      ---
      name: refunds
      description: How to handle refunds.
      token: voucher
      ---
      Follow the steps in order.
  valid: true
  quiet: true

- name: adam-escaped-and-lone-braces
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Templates write a field as {{{{customer}}.
      Reply with {"order": {"id": 1}} and nothing else.
  valid: true
  quiet: true

- name: adam-yaml-1-2-scalars-are-text
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: 123
      description: no
      vars:
        on: off
        opens: 12:30
      ---
      The sign is {{on}} until {{opens}}.
  valid: true
  agent: '123'
  quiet: true

- name: adam-zero-false-and-space-are-values
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      vars:
        fee: 0
        express: false
        gap: " "
      ---
      Fee:{{gap}}{{fee}}. Express: {{express}}.
  valid: true
  quiet: true

- name: adam-bom-and-crlf
  format: adam
  files:
    agent/instructions.md: "\uFEFF---\r\nname: desk\r\ndescription: Answers questions about orders.\r\n---\r\nAnswer questions about orders.\r\n"
  valid: true
  agent: desk
  quiet: true

- name: adam-later-version-keys
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      tools: [ask_user, plan_work]
      tools_loading: lazy
      reasoning_effort: low
      limits:
        max_minutes: 30
        maxParallel: 4
      ---
      Answer questions about orders.
    agent/mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http", "url": "https://mcp.example.com/mcp", "optional": true, "timeoutSecs": 20, "when": {"keywords": ["manual"]}}
        }
      }
    agent/commands/track.md: |
      ---
      description: Tracks an order.
      ---
      Track order $ARGUMENTS.
    agent/modes/answer.md: |
      ---
      description: Answers only.
      default: true
      ---
      Summarise the open orders.
    agent/schedules/once.md: |
      ---
      after: 1h30m
      ---
      Summarise the open orders.
  valid: true

# Undecidable offline, so accepted.
- name: adam-tools-of-a-server-without-allow-list
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      tools: docs__anything, docs__*
      ---
      Answer questions about orders.
    agent/mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http", "url": "https://mcp.example.com/mcp"}
        }
      }
  valid: true

- name: adam-deployment-needs-are-not-errors
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/mcp.json: |
      {
        "mcpServers": {
          "files": {"command": "files-mcp", "args": ["--root", "${FILES_ROOT}"], "env": {"LEVEL": "${LEVEL:-info}"}},
          "stock": {"type": "http", "url": "http://stock.shop.svc:8000/mcp"},
          "docs": {"type": "http", "url": "https://${DOCS_HOST}/mcp", "headers": {"Authorization": "Bearer ${DOCS_TOKEN}"}}
        }
      }
  valid: true
  requires: {permissions: [mcp.allowStdio, mcp.allowInsecure, mcp.allowURLVars], env: [FILES_ROOT, DOCS_TOKEN, DOCS_HOST]}

- name: adam-local-http-needs-no-permission
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/mcp.json: |
      {
        "mcpServers": {
          "one": {"type": "http", "url": "http://localhost:8001/mcp"},
          "two": {"type": "http", "url": "http://127.0.0.2:8002/mcp"},
          "three": {"type": "http", "url": "http://[::1]:8003/mcp"},
          "four": {"type": "http", "url": "http://docs.localhost/mcp"}
        }
      }
  valid: true
  requires: {permissions: [], env: []}

- name: adam-remote-subagent-needs
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/subagents/billing.md: |
      ---
      description: Checks a draft.
      a2a: http://billing.shop.svc:8080/.well-known/agent-card.json
      auth: bearer:BILLING_TOKEN
      model: large
      ---
  valid: true
  warnings:
    - {path: agent/subagents/billing.md, line: 5, mentions: model}
  requires: {permissions: [a2a.allowInsecureRemotes], env: [BILLING_TOKEN]}

- name: adam-warnings-do-not-fail
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      temperature: 0.2
      mcpServers: {}
      maxTurns: 5
      limits: {max_turns: 9, max_cost: 3}
      ---
      Answer questions about orders.
    agent/notes.txt: |
      To do.
    agent/mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http", "url": "https://mcp.example.com/mcp", "disabled": false},
          "stock": {"type": "http", "url": "https://mcp.example.com/mcp", "headers": {"X-Region": "${shop region}"}}
        }
      }
    agent/skills/greeting.md: |
      # Greet a customer

      Say hello.
    agent/skills/refunds/SKILL.md: |
      ---
      description: How to refund.
      ---
      Summarise the open orders.
    agent/skills/shipping.md: |
      ---
      name: delivery
      description: How to handle delivery.
      ---
      Follow the steps in order.
    agent/subagents/Editor.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
    agent/subagents/checker.md: |
      ---
      description: Checks a draft.
      card: {name: Checker}
      ---
      Check each claim.
  valid: true
  warnings:
    - {path: agent/notes.txt}
    - {path: agent/instructions.md, line: 4, mentions: temperature}
    - {path: agent/instructions.md, line: 5}
    - {path: agent/instructions.md, line: 6}
    - {path: agent/instructions.md, line: 7, mentions: max_cost}
    - {path: agent/mcp.json, line: 3, mentions: disabled}
    - {path: agent/mcp.json, line: 4}
    - {path: agent/skills/greeting.md, line: 1}
    - {path: agent/skills/refunds/SKILL.md, line: 1, mentions: name}
    - {path: agent/skills/shipping.md, line: 2}
    - {path: agent/subagents/Editor.md}
    - {path: agent/subagents/checker.md, line: 3, mentions: card}

- name: adam-literal-credential-in-header
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/mcp.json: |
      {
        "mcpServers": {
          "docs": {
            "type": "http",
            "url": "https://mcp.example.com/mcp",
            "headers": {
              "Authorization": "Bearer made-up-4471-kiwi"
            }
          }
        }
      }
  valid: true
  warnings:
    - {path: agent/mcp.json, line: 7, mentions: Authorization}
  never: [4471-kiwi]
