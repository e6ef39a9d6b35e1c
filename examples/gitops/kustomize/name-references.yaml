# Tells kustomize which fields of an Agent name other objects, so that they follow a generator's
# hash suffix, a namePrefix or a nameSuffix.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/folder/configMaps/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/caBundle/configMapKeyRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/env/valueFrom/configMapKeyRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/envFrom/configMapRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/sidecars/env/valueFrom/configMapKeyRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/sidecars/envFrom/configMapRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/volumes/configMap/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/volumes/projected/sources/configMap/name}
  - kind: Secret
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/model/apiKeySecretRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/a2a/tokensSecretRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/a2a/callers/tokenSecretRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/database/urlSecretRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/expose/ingress/tlsSecretName}
      - {group: agentfolder.dev, kind: Agent, path: spec/env/valueFrom/secretKeyRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/envFrom/secretRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/sidecars/env/valueFrom/secretKeyRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/sidecars/envFrom/secretRef/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/imagePullSecrets/name}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/volumes/secret/secretName}
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/volumes/projected/sources/secret/name}
  - kind: ServiceAccount
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/serviceAccountName}
      # Not a caller's serviceAccount: kustomize would match its name and ignore its namespace.
  - kind: PersistentVolumeClaim
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/volumes/persistentVolumeClaim/claimName}
  - kind: PriorityClass
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/priorityClassName}
  - kind: RuntimeClass
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/pod/runtimeClassName}
  - kind: StorageClass
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/storage/storageClassName}
  - kind: IngressClass
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/expose/ingress/className}
  - kind: Gateway
    fieldSpecs:
      - {group: agentfolder.dev, kind: Agent, path: spec/expose/gateway/parentRefs/name}
