# The MCP server is the Service "search", in the same namespace: see search.yaml.
mcp:
  allowInsecure: true  # it speaks plain HTTP
env:
  - name: SEARCH_TOKEN
    valueFrom:
      secretKeyRef: {name: search, key: token}
