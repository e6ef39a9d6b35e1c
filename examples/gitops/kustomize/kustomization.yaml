apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agent.yaml
configurations:
  - name-references.yaml
# Written by `agentfolder pack agent --kustomize`. Write it again when a file is added or removed.
configMapGenerator:
  - name: greeter
    files:
      - evals__names-the-team__graders__team.md=agent/evals/names-the-team/graders/team.md
      - evals__names-the-team__prompt.md=agent/evals/names-the-team/prompt.md
      - instructions.md=agent/instructions.md
      - skills__first-day__SKILL.md=agent/skills/first-day/SKILL.md
    options:
      labels:
        agentfolder.dev/packed: "true"
        agentfolder.dev/agent: greeter
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
