apiVersion: v2
name: agents
description: One Agent for each folder under agents/ that the values name
version: 0.1.0
