# The prompt and the hook are shell commands, which run in the agent's pod.
allowShell: true
