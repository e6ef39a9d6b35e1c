apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: greeter
spec:
  folder:
    configMaps:
      - name: greeter  # kustomize appends a hash of the files
  model:
    name: my-model
    baseURL: https://llm.example.com/v1
    check: true
