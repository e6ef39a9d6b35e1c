# Part of every Agent's spec, unless the agent's own spec says otherwise.
defaults:
  model:
    name: my-model
    baseURL: https://llm.example.com/v1
    check: true

# Each key names an Agent and its folder, agents/<key>/.
agents:
  glossary:
    spec: {}
    # Helm drops file modes. List the paths in the folder that must be executable.
    executable: []
    # Directories under shared/ that are part of this folder, each with the path that it goes to.
    # For shared/house-skills/, write {house-skills: skills}.
    shared: {}

# The executable paths of shared directories, as in {house-skills: {executable: [triage/run.sh]}}.
shared: {}
