from agentfolder.cli.main import main

main()
