# Carries the hash that kustomize adds to a ConfigMap's name into the Agents that use it.
# examples/gitops/kustomize has a longer file, for all the other references of an Agent.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/folder/configMaps/name}
