- name: a3s-complete-folder
  format: a3s
  files:
    instructions.md: |
      You watch the order queue.
    agent.acl: |
      default_model = "lab/small"

      providers "lab" {
        api_key  = env("LAB_KEY")
        base_url = "https://llm.example.com/v1"
        models "small" {}
      }
    skills/triage.md: |
      ---
      name: triage
      description: Sorts late orders.
      allowed-tools: read(*), grep(*)
      ---
      Summarise the open orders.
    schedules/morning.md: |
      ---
      cron: "0 9 * * MON-FRI"
      ---
      Summarise the open orders.
    tools/docs.md: |
      ---
      kind: mcp
      name: docs
      transport: streamable-http
      url: https://mcp.example.com/mcp
      ---
      Searches the manuals.
  valid: true
  quiet: true
  requires: {permissions: [], env: [LAB_KEY]}

# Single quotes, colons, a lone `${`, optional commas and a missing last brace all load.
- name: a3s-acl-is-not-hcl
  format: a3s
  files:
    instructions.md: |
      You watch the order queue.
    agent.acl: |
      default_model: 'lab/team/small' / the model id holds a slash
      skill_dirs = ["skills" "extra"]
      providers "lab" {
        apiKey = env("LAB_KEY")
        models "team/small" { name = "costs ${" }
  valid: true

- name: a3s-acl-heredoc
  format: a3s
  files:
    instructions.md: |
      You watch the order queue.
    agent.acl: |
      default_model = "lab/small"

      providers "lab" {
        api_key  = env("LAB_KEY")
        base_url = "https://llm.example.com/v1"
        models "small" {}
      }
      note = <<END
      Watch the queue.
      END
  valid: false
  errors:
    - {path: agent.acl}

- name: a3s-default-model-not-declared
  format: a3s
  files:
    instructions.md: |
      You watch the order queue.
    agent.acl: |
      default_model = "lab/huge"

      providers "lab" {
        api_key  = env("LAB_KEY")
        base_url = "https://llm.example.com/v1"
        models "small" {}
      }
  valid: false
  errors:
    - {path: agent.acl, mentions: huge}

- name: a3s-schedule-and-tool-errors
  format: a3s
  files:
    instructions.md: |
      You watch the order queue.
    agent.acl: |
      default_model = "lab/small"

      providers "lab" {
        api_key  = env("LAB_KEY")
        base_url = "https://llm.example.com/v1"
        models "small" {}
      }
    schedules/untimed.md: |
      ---
      name: untimed
      ---
      Summarise the open orders.
    schedules/sunday.md: |
      ---
      cron: "0 9 * * 0"
      ---
      Summarise the open orders.
    tools/kindless.md: |
      ---
      name: kindless
      ---
      Summarise the open orders.
    tools/docs.md: |
      ---
      kind: mcp
      transport: stdio
      command: docs-mcp
      ---
      Summarise the open orders.
    tools/count.md: |
      ---
      kind: script
      path: scripts/count.py
      ---
      Summarise the open orders.
    tools/slow.md: |
      ---
      kind: script
      path: scripts/slow.js
      limits:
        timeoutMs: 600001
      ---
      Summarise the open orders.
  valid: false
  errors:
    - {path: schedules/untimed.md, mentions: cron}
    - {path: schedules/sunday.md}
    - {path: tools/kindless.md, mentions: kind}
    - {path: tools/docs.md, mentions: name}
    - {path: tools/count.md, mentions: .js}
    - {path: tools/slow.md, mentions: timeoutMs}

- name: a3s-silent-surprises-are-warnings
  format: a3s
  files:
    instructions.md: |
      You watch the order queue.
    agent.acl: |
      default_model = "lab/small"

      providers "lab" {
        api_key  = env("LAB_KEY")
        base_url = "https://llm.example.com/v1"
        models "small" {}
      }
    schedules/weekdays.md: |
      ---
      cron: "0 9 * * 1-5"
      ---
      Summarise the open orders.
    skills/triage.md: |
      ---
      name: triage
      tags: [late, orders
      ---
      Summarise the open orders.
  valid: true
  warnings:
    - {path: schedules/weekdays.md}
    - {path: skills/triage.md}
