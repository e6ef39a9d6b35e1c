apiVersion: v2
name: agentfolder
description: An operator that validates and runs AI agents defined as folders
type: application
version: 0.1.0
appVersion: 0.1.0
# Native sidecars are on by default from 1.29.
kubeVersion: ">=1.29.0-0"
keywords: [agents, a2a, mcp, operator]
