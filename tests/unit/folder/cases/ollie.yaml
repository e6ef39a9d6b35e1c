- name: ollie-literal-prompt
  format: ollie
  files:
    clerk.json: |
      {
        "prompt": "You file delivery notes.",
        "maxSteps": 8,
        "temperature": 7.5,
        "colour": "green"
      }
  valid: true
  agent: clerk
  requires: {permissions: []}

- name: ollie-prompt-commands-are-never-run
  format: ollie
  files:
    clerk.json: |
      {
        "prompt": ["printf 'was-%s' executed >&2", "exit 3"]
      }
  valid: true
  requires: {permissions: [allowShell]}
  never: [was-executed]

- name: ollie-prompt-string-as-a-command
  format: ollie
  files:
    clerk.json: |
      {"prompt": "  !date -u"}
  valid: true
  requires: {permissions: [allowShell]}

- name: ollie-hooks-need-a-shell
  format: ollie
  files:
    clerk.json: |
      {
        "prompt": "You file delivery notes.",
        "hooks": {"preTurn": "date -u", "postTool": ["true", "echo done"]}
      }
  valid: true
  requires: {permissions: [allowShell]}

- name: ollie-wrong-types
  format: ollie
  files:
    clerk.json: |
      {
        "prompt": "You file delivery notes.",
        "tools": ["execute_code"],
        "maxSteps": "eight"
      }
  valid: false
  errors:
    - {path: clerk.json, mentions: tools}
    - {path: clerk.json, mentions: maxSteps}
