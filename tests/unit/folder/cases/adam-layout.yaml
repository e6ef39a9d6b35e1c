- name: no-agent-in-the-folder
  format: null
  files:
    notes.txt: |
      Nothing here yet.
  valid: false

- name: adam-both-agent-and-agents
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agents/desk/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {path: agents}

- name: adam-several-agents
  format: adam
  files:
    agents/desk/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agents/stock/instructions.md: |
      ---
      name: stock
      description: Answers questions about orders.
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {mentions: agent}

- name: adam-name-differs-from-directory
  format: adam
  files:
    agents/stock/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
  valid: false
  errors:
    - {path: agents/stock/instructions.md, line: 2, mentions: stock}

- name: adam-subagent-directory-without-instructions
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/subagents/checker/prompt.md: |
      ---
      description: Checks a draft.
      ---
      Check each claim.
  valid: false
  errors:
    - {path: agent/subagents/checker, mentions: instructions.md}

- name: adam-prompt-part-is-not-utf-8
  format: adam
  files:
    agent/instructions.md: |
      ---
      name: desk
      description: Answers questions about orders.
      ---
      Answer questions about orders.
    agent/instructions/menu.md:
      base64: UmVjb21tZW5kIHRoZSBjYWbpLgo=
  valid: false
  errors:
    - {path: agent/instructions/menu.md, mentions: UTF-8}
