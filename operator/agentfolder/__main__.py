"""The entry point of `python -m agentfolder`."""

from agentfolder.cli.main import main

main()
