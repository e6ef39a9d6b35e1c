apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: production
resources:
  - ../../agents
patches:
  - target: {group: agentfolder.dev, kind: Agent}
    patch: |
      apiVersion: agentfolder.dev/v1alpha1
      kind: Agent
      metadata: {name: every-agent}
      spec:
        model:
          name: my-model
          baseURL: https://llm.example.com/v1
          apiKeySecretRef: {name: llm, key: apiKey}
          check: true
        storage: {size: 1Gi}
