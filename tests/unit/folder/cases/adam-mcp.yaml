- name: adam-mcp-wrong-type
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
          "files": {
            "command": "files-mcp",
            "args": "--read-only"
          }
        }
      }
  valid: false
  errors:
    - {path: agent/mcp.json, line: 5, mentions: args}

- name: adam-mcp-secret-key-on-a-server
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
            "access_token": "made-up-3318-pear"
          }
        }
      }
  valid: false
  errors:
    - {path: agent/mcp.json, line: 6, mentions: access_token}
  never: [3318-pear]

- name: adam-mcp-names-not-allowed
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
          "team docs": {"type": "http", "url": "https://mcp.example.com/mcp"},
          "team__wiki": {"type": "http", "url": "https://mcp.example.com/mcp"},
          "stock_": {"type": "http", "url": "https://mcp.example.com/mcp"},
          "globbed": {"type": "http", "url": "https://mcp.example.com/mcp", "tools": ["search*"]},
          "hidden": {"type": "http", "url": "https://mcp.example.com/mcp", "tools": ["_debug"]},
          "long": {"type": "http", "url": "https://mcp.example.com/mcp", "tools": ["ttttttttttttttttttttttttttttttttttttttttttttttttttttttttttt"]}
        }
      }
  valid: false
  errors:
    - {path: agent/mcp.json, line: 3, mentions: team docs}
    - {path: agent/mcp.json, line: 4, mentions: team__wiki}
    - {path: agent/mcp.json, line: 5, mentions: stock_}
    - {path: agent/mcp.json, line: 6, mentions: search*}
    - {path: agent/mcp.json, line: 7, mentions: _debug}
    - {path: agent/mcp.json, line: 8, mentions: '64'}

- name: adam-mcp-unsupported-types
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
          "docs": {"type": "HTTP", "url": "https://mcp.example.com/mcp"},
          "feed": {"type": "sse", "url": "https://mcp.example.com/events"}
        }
      }
  valid: false
  errors:
    - {path: agent/mcp.json, line: 3}
    - {path: agent/mcp.json, line: 4, mentions: sse}

- name: adam-mcp-transport-mismatches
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
          "untyped": {"url": "https://mcp.example.com/mcp"},
          "both": {"type": "http", "command": "docs-mcp", "url": "https://mcp.example.com/mcp"},
          "neither": {},
          "blank": {"command": " "},
          "local": {"type": "stdio", "url": "https://mcp.example.com/mcp"},
          "remote": {"type": "http", "command": "docs-mcp"},
          "nowhere": {"type": "streamable-http"}
        }
      }
  valid: false
  errors:
    - {path: agent/mcp.json, line: 3}
    - {path: agent/mcp.json, line: 4}
    - {path: agent/mcp.json, line: 5}
    - {path: agent/mcp.json, line: 6}
    - {path: agent/mcp.json, line: 7}
    - {path: agent/mcp.json, line: 8}
    - {path: agent/mcp.json, line: 9}

- name: adam-mcp-bad-urls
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
          "bare": {"type": "http", "url": "mcp.example.com/mcp"},
          "upper": {"type": "http", "url": "HTTPS://mcp.example.com/mcp"},
          "hostless": {"type": "http", "url": "https://"},
          "login": {"type": "http", "url": "https://desk:made-up-6620-lime@mcp.example.com/mcp"}
        }
      }
  valid: false
  errors:
    - {path: agent/mcp.json, line: 3}
    - {path: agent/mcp.json, line: 4}
    - {path: agent/mcp.json, line: 5}
    - {path: agent/mcp.json, line: 6}
  never: [6620-lime]

- name: adam-mcp-bad-headers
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
          "one": {"type": "http", "url": "https://mcp.example.com/mcp", "headers": {"X Region": "north"}},
          "two": {"type": "http", "url": "https://mcp.example.com/mcp", "headers": {"X-Shelf": "top\nleft"}},
          "three": {"type": "http", "url": "https://mcp.example.com/mcp", "headers": {"Accept": "application/json"}}
        }
      }
  valid: false
  errors:
    - {path: agent/mcp.json, line: 3, mentions: X Region}
    - {path: agent/mcp.json, line: 4, mentions: X-Shelf}
    - {path: agent/mcp.json, line: 5, mentions: Accept}
