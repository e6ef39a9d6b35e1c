- name: gibson-component-file
  format: gibson
  files:
    component.yaml: |
      apiVersion: component.gibson.zeroroot.ai/v1
      kind: agent
      metadata:
        name: stock-count
        version: 0.3.0
        description: Counts stock.
      spec:
        main_path: .
    main.go: |
      package main

      func main() {}
    go.mod: |
      module example.com/stock-count

      go 1.24

      require github.com/zeroroot-ai/sdk v0.1.0
  valid: true
  agent: stock-count

# Tested before the claude rule, although AGENTS.md and .claude/ are present.
- name: gibson-recognised-by-go-mod
  format: gibson
  files:
    go.mod: |
      module example.com/stock-count

      go 1.24

      require github.com/zeroroot-ai/sdk v0.1.0
    main.go: |
      package main

      func main() {}
    AGENTS.md: |
      # Notes for contributors

      Run the tests before a commit.
    .claude/settings.json: |
      {}
  valid: true

- name: gibson-recognised-by-agents-md
  format: gibson
  files:
    AGENTS.md: |
      # stock-count

      The code here builds a Gibson agent that counts stock.
    main.go: |
      package main

      func main() {}
  valid: true

- name: gibson-name-not-allowed
  format: gibson
  files:
    component.yaml: |
      apiVersion: component.gibson.zeroroot.ai/v1
      kind: agent
      metadata:
        name: stock_count
        version: 0.3.0
        description: Counts stock.
      spec:
        main_path: .
    main.go: |
      package main

      func main() {}
    go.mod: |
      module example.com/stock-count

      go 1.24

      require github.com/zeroroot-ai/sdk v0.1.0
  valid: false
  errors:
    - {path: component.yaml, mentions: name}
