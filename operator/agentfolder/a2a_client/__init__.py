"""What `agentfolder chat` and remote subagents share. It needs no SDK and makes no call."""
