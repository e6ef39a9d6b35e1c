apiVersion: v2
name: agentfolder
description: An operator that validates and runs AI agents defined as folders
type: application
version: 0.2.0
appVersion: 0.2.0
# Agents' pods use native sidecars and a preStop sleep, both on by default from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [agents, a2a, mcp, operator]
