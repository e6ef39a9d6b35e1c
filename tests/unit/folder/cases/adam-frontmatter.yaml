- name: adam-frontmatter-never-closed
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions.
      ----
      Answer briefly.
  valid: false
  errors:
    - {path: agent/instructions.md, line: 1}

- name: adam-wrong-types
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/subagents/a.md: |
      ---
      description: Checks a draft.
      limits: {max_turns: -1}
      ---
      Check each claim.
    agent/subagents/b.md: |
      ---
      description: Checks a draft.
      model: ""
      ---
      Check each claim.
    agent/subagents/c.md: |
      ---
      description: Checks a draft.
      vars: {regions: [north, south]}
      ---
      Cover {{regions}}.
    agent/subagents/d.md: |
      ---
      description: Checks a draft.
      preload_skills: refunds
      ---
      Check each claim.
    agent/subagents/e.md: |
      ---
      description: Checks a draft.
      model: small
      model: large
      ---
      Check each claim.
  valid: false
  errors:
    - {path: agent/subagents/a.md, line: 3}
    - {path: agent/subagents/b.md, line: 3}
    - {path: agent/subagents/c.md, line: 3}
    - {path: agent/subagents/d.md, line: 3}
    - {path: agent/subagents/e.md, mentions: model}

- name: adam-card-skill-missing-a-field
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      card:
        skills:
          - id: orders
            name: Orders
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {path: agent/instructions.md, mentions: description}

- name: adam-root-without-name
  format: adam
  files:
    agent/instructions.md: |
      ---
      description: Answers questions.
      tools: [ask_user]
      ---
      Answer briefly.
  valid: false
  errors:
    - {path: agent/instructions.md, mentions: name}

# Paths are relative to the folder, here the agent directory.
- name: adam-root-name-not-allowed
  format: adam
  files:
    instructions.md: |
      ---
      description: Answers questions.
      name: Order Desk
      ---
      Answer briefly.
    mcp.json: |
      {}
  valid: false
  errors:
    - {path: instructions.md, line: 3, mentions: name}

- name: adam-secret-keys-at-the-top-level
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      API-Key: made-up-9902-plum
      base_url: https://llm.example.com/v1
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {path: agent/instructions.md, line: 4, mentions: API-Key}
    - {path: agent/instructions.md, line: 5, mentions: base_url}
  never: [9902-plum]

- name: adam-model-is-not-an-alias
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      model: https://llm.example.com/v1
      ---
      Answer questions about orders.
    agent/subagents/checker.md: |
      ---
      description: Checks a draft.
      model: large model
      ---
      Check each claim.
  valid: false
  errors:
    - {path: agent/instructions.md, line: 4, mentions: model}
    - {path: agent/subagents/checker.md, mentions: model}

- name: adam-var-name-not-allowed
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      vars: {shop-name: Example Shop}
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {path: agent/instructions.md, line: 4, mentions: shop-name}

- name: adam-remote-keys-on-the-root
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      a2a: https://desk.example.com/.well-known/agent-card.json
      auth: bearer:DESK_TOKEN
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {path: agent/instructions.md, line: 4, mentions: a2a}
    - {path: agent/instructions.md, line: 5, mentions: auth}

- name: adam-empty-prompt
  format: adam
  files:
    agent/instructions.md: "---\nname: desk\ndescription: Answers questions about orders.\n---\n  \n"
    agent/instructions/blank.md: ''
  valid: false
  errors:
    - {path: agent/instructions.md}

- name: adam-blank-card-description-wins
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      card:
        description: ""
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {path: agent/instructions.md, mentions: description}

- name: adam-tools-not-in-the-catalogue
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      tools:
        - show
        - ask_usr
        - docs__serch
        - stock__*
      ---
      Answer questions about orders.
    agent/mcp.json: |
      {
        "mcpServers": {
          "docs": {"type": "http", "url": "https://mcp.example.com/mcp", "tools": ["search", "fetch"]}
        }
      }
  valid: false
  errors:
    - {path: agent/instructions.md, line: 6, mentions: ask_user}
    - {path: agent/instructions.md, line: 7, mentions: docs__search}
    - {path: agent/instructions.md, line: 8, mentions: stock__*}

- name: adam-malformed-placeholders
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Greet the customer.
      Sign as {{shop name}}.
    agent/instructions/a.md: |
      First line.
      Empty: {{ }}
    agent/instructions/b.md: |
      Triple: {{{shop}}}
    agent/instructions/c.md: |
      First line.

      Unclosed: {{shop
  valid: false
  errors:
    - {path: agent/instructions.md, line: 6}
    - {path: agent/instructions/a.md, line: 2}
    - {path: agent/instructions/b.md, line: 1}
    - {path: agent/instructions/c.md, line: 3}

- name: adam-undeclared-placeholder
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      vars:
        company: Example Shop
      ---

      You work for {{company}}.
      Sign as {{compnay}}.
  valid: false
  errors:
    - {path: agent/instructions.md, line: 9, mentions: compnay}
    - {path: agent/instructions.md, line: 9, mentions: company}

- name: adam-unused-and-valueless-vars
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      vars:
        shop: Example Shop
        region: north
        greeting:
        signature: ""
      ---
      {{greeting}} from {{shop}}. {{signature}}
  valid: false
  errors:
    - {path: agent/instructions.md, line: 6, mentions: region}
    - {path: agent/instructions.md, line: 7, mentions: greeting}
    - {path: agent/instructions.md, line: 8, mentions: signature}

- name: adam-skill-selection
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      skills: [refunds, warrenty]
      preload_skills: [shipping]
      ---
      Answer questions about orders.
    agent/skills/refunds.md: |
      ---
      name: refunds
      description: How to handle refunds.
      ---
      Follow the steps in order.
    agent/skills/shipping.md: |
      ---
      name: shipping
      description: How to handle shipping.
      ---
      Follow the steps in order.
    agent/skills/warranty.md: |
      ---
      name: warranty
      description: How to handle warranty.
      ---
      Follow the steps in order.
  valid: false
  errors:
    - {path: agent/instructions.md, mentions: warranty}
    - {path: agent/instructions.md, mentions: shipping}
