- name: adam-skill-errors
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/skills/refunds/SKILL.md: |
      ---
      name: refunds
      ---
      Summarise the open orders.
    agent/skills/returns.md: |
      ---
      name: returns
      description: " "
      ---
      Summarise the open orders.
    agent/skills/blank.md: ''
    agent/skills/open.md: |
      ---
      description: Never closed.
    agent/skills/shipping.md: |
      ---
      name: shipping
      description: How to handle shipping.
      ---
      Follow the steps in order.
    agent/skills/shipping/SKILL.md: |
      ---
      name: shipping
      description: How to handle shipping.
      ---
      Follow the steps in order.
  valid: false
  errors:
    - {path: agent/skills/refunds/SKILL.md, line: 1, mentions: description}
    - {path: agent/skills/returns.md, line: 3, mentions: description}
    - {path: agent/skills/blank.md}
    - {path: agent/skills/open.md, line: 1}
    - {mentions: shipping}

# The limit applies even when the skill is not selected.
- name: adam-skill-resources-one-byte-too-large
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      skills: []
      ---
      Answer questions about orders.
    agent/skills/refunds/SKILL.md: |
      ---
      name: refunds
      description: How to handle refunds.
      ---
      Follow the steps in order.
    agent/skills/refunds/table.txt:
      repeat: ['', x, 1048577, '']
  valid: false
  errors:
    - {path: agent/skills/refunds/SKILL.md}

- name: adam-local-subagent-errors
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/subagents/Fact Checker.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
    agent/subagents/editor.md: |
      ---
      name: editor
      ---
      Summarise the open orders.
    agent/subagents/planner/instructions.md: |
      ---
      description: Checks a draft.
      ---
    agent/subagents/planner/instructions/steps.md: |
      Plan in three steps.
  valid: false
  errors:
    - {path: agent/subagents/Fact Checker.md}
    - {path: agent/subagents/editor.md, line: 1, mentions: description}
    - {path: agent/subagents/planner/instructions.md}

- name: adam-subagent-name-clashes
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/subagents/first.md: |
      ---
      description: Checks a draft.
      name: checker
      ---
      Check each claim.
    agent/subagents/second.md: |
      ---
      description: Checks a draft.
      name: checker
      ---
      Check each claim.
    agent/subagents/show.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
  valid: false
  errors:
    - {path: agent/subagents/second.md, mentions: checker}
    - {path: agent/subagents/show.md, mentions: show}

- name: adam-remote-subagent-errors
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/subagents/variable.md: |
      ---
      description: Checks a draft.
      a2a: ${BILLING_URL}
      ---
    agent/subagents/folder/instructions.md: |
      ---
      description: Checks a draft.
      a2a: https://billing.example.com/card.json
      ---
      Check each claim.
    agent/subagents/local.md: |
      ---
      description: Checks a draft.
      auth: bearer:BILLING_TOKEN
      ---
      Check each claim.
    agent/subagents/basic.md: |
      ---
      description: Checks a draft.
      a2a: https://billing.example.com/card.json
      auth: basic:BILLING_LOGIN
      ---
    agent/subagents/login.md: |
      ---
      description: Checks a draft.
      a2a: https://desk:made-up-1187-fig@billing.example.com/card.json
      ---
  valid: false
  errors:
    - {path: agent/subagents/variable.md, line: 3}
    - {path: agent/subagents/folder/instructions.md, mentions: a2a}
    - {path: agent/subagents/local.md, line: 3, mentions: auth}
    - {path: agent/subagents/basic.md, line: 4, mentions: bearer}
    - {path: agent/subagents/login.md}
  never: [1187-fig]

# The rules that both generations share.
- name: adam-schedule-errors
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/schedules/untimed.md: |
      ---
      timezone: UTC
      ---
      Summarise the open orders.
    agent/schedules/short.md: |
      ---
      cron: "0 9 * *"
      ---
      Summarise the open orders.
    agent/schedules/zone.md: |
      ---
      cron: "0 9 * * *"
      timezone: Central Time
      ---
      Summarise the open orders.
    agent/schedules/weekly/other.md: |
      ---
      cron: "0 9 * * *"
      agent: stock
      ---
      Summarise the open orders.
    agent/schedules/silent.md: |
      ---
      cron: "0 9 * * *"
      ---
  valid: false
  errors:
    - {path: agent/schedules/untimed.md, line: 1, mentions: cron}
    - {path: agent/schedules/short.md, mentions: cron}
    - {path: agent/schedules/zone.md, mentions: zone}
    - {path: agent/schedules/weekly/other.md, mentions: agent}
    - {path: agent/schedules/silent.md}
