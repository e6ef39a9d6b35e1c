# Agents of several kinds, and the Deployment that release 0.1.0 rendered for each. Never edit it.
profiles:
  open:
    limits:
      locked: []
  pinning:
    defaults:
      runtime: {image: 'registry.example.com/agentfolder:0.1.0'}
      model: {name: small, baseURL: 'https://llm.example.com/v1', api: anthropic}
      storage: {size: 2Gi}
    limits:
      permissions: [allowShell]
      locked: [model.baseURL]
others:
- apiVersion: v1
  kind: Secret
  metadata: {name: all}
  stringData: {key: made-up, uri: 'postgresql://db/runs'}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: ca}
  data: {ca.crt: made-up}
cases:
- agent:
    apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    metadata: {name: stdio}
    spec:
      folder:
        files: {instructions.md: '---

            name: desk

            description: Answers questions.

            ---

            Answer briefly.

            ', mcp.json: "{\n  \"mcpServers\": {\n    \"docs\": {\n      \"command\": \"npx\",\n     \
            \ \"args\": [\n        \"docs\"\n      ]\n    }\n  }\n}"}
      model: {name: small, baseURL: 'https://llm.example.com/v1'}
      mcp: {allowStdio: true}
      runtime: {image: 'registry.example.com/agentfolder:0.1.0'}
      expose:
        host: a.example.com
        gateway:
          parentRefs:
          - {name: public}
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: stdio
      namespace: default
      labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: stdio}
      annotations: {agentfolder.dev/max-replicas: '1', agentfolder.dev/applied: e2f1a0090cb6b920}
    spec:
      replicas: 1
      revisionHistoryLimit: 1
      selector:
        matchLabels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: stdio}
      strategy:
        type: RollingUpdate
        rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
      template:
        metadata:
          labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: stdio}
          annotations: {agentfolder.dev/snapshot: 53f623406a, agentfolder.dev/fingerprint: 5c194603cd5cef01b7489700575074e4}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
          - name: agent
            image: registry.example.com/agentfolder:0.1.0
            args: [serve]
            env:
            - {name: ADAM_AGENT_DIR, value: /etc/adam/agent}
            - {name: HOME, value: /tmp}
            - {name: LISTEN_ADDR, value: '0.0.0.0:8080'}
            - {name: PUBLIC_URL, value: 'https://a.example.com/'}
            - {name: ROLE, value: all}
            - {name: MCP_ALLOW_STDIO, value: 'true'}
            - {name: MCP_ALLOW_INSECURE, value: 'false'}
            - {name: MCP_ALLOW_URL_VARS, value: 'false'}
            - {name: A2A_ALLOW_INSECURE_REMOTES, value: 'false'}
            - {name: AGENT_ALLOW_SHELL, value: 'false'}
            - {name: MODEL, value: small}
            - {name: MODEL_API, value: openai}
            - {name: MODEL_API_KEY, value: ''}
            - {name: MODEL_BASE_URL, value: 'https://llm.example.com/v1'}
            - {name: AGENT_CA_BUNDLE, value: ''}
            - {name: AGENT_ENTRY, value: ''}
            - {name: AGENT_FORMAT, value: adam}
            - {name: AGENT_NAME, value: stdio}
            - {name: AGENT_TERMINATION_LOG, value: /dev/termination-log}
            - {name: AGENT_UI, value: 'false'}
            - {name: AGENT_WORKSPACE, value: /var/lib/agentfolder/workspace}
            - {name: DATABASE_URL, value: 'sqlite:///var/lib/agentfolder/runs.db'}
            - {name: METRICS_ADDR, value: '0.0.0.0:9090'}
            - name: A2A_BEARER_TOKENS
              valueFrom:
                secretKeyRef: {name: stdio-token, key: token}
            ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: metrics, containerPort: 9090, protocol: TCP}
            resources:
              requests: {cpu: 50m, memory: 192Mi}
              limits: {memory: 512Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:
            - {name: agentfolder-folder, mountPath: /etc/adam/agent, readOnly: true}
            - {name: agentfolder-data, mountPath: /var/lib/agentfolder}
            - {name: agentfolder-tmp, mountPath: /tmp}
            startupProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 1
              timeoutSeconds: 3
              failureThreshold: 180
            readinessProbe:
              httpGet: {path: /readyz, port: http}
              periodSeconds: 5
              timeoutSeconds: 3
            livenessProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 15
              timeoutSeconds: 3
              failureThreshold: 4
            lifecycle:
              preStop:
                sleep: {seconds: 5}
          volumes:
          - name: agentfolder-folder
            projected:
              defaultMode: 292
              sources:
              - configMap:
                  name: stdio-53f623406a-1
                  items:
                  - {key: instructions.md, path: instructions.md}
                  - {key: mcp.json, path: mcp.json}
          - name: agentfolder-data
            emptyDir: {}
          - name: agentfolder-tmp
            emptyDir: {}
- agent:
    apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    metadata: {name: pinned-by-profile}
    spec:
      folder:
        files: {instructions.md: '---

            name: desk

            description: Answers questions.

            ---

            Answer briefly.

            '}
      profile: pinning
      allowShell: true
      envFrom:
      - secretRef: {name: all}
        prefix: ALL_
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: pinned-by-profile
      namespace: default
      labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: pinned-by-profile}
      annotations: {agentfolder.dev/max-replicas: '1', agentfolder.dev/applied: 8167687efe0f1c26}
    spec:
      replicas: 1
      revisionHistoryLimit: 1
      selector:
        matchLabels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: pinned-by-profile}
      strategy: {type: Recreate}
      template:
        metadata:
          labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: pinned-by-profile}
          annotations: {agentfolder.dev/snapshot: 26597b2100, agentfolder.dev/fingerprint: 8bab5c7581e87efdbe75538f4509b9e5}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
          containers:
          - name: agent
            image: registry.example.com/agentfolder:0.1.0
            args: [serve]
            env:
            - name: ALL_key
              valueFrom:
                secretKeyRef: {name: all, key: key}
            - name: ALL_uri
              valueFrom:
                secretKeyRef: {name: all, key: uri}
            - {name: ADAM_AGENT_DIR, value: /etc/adam/agent}
            - {name: HOME, value: /tmp}
            - {name: LISTEN_ADDR, value: '0.0.0.0:8080'}
            - {name: PUBLIC_URL, value: 'http://pinned-by-profile.default.svc:8080/'}
            - {name: ROLE, value: all}
            - {name: MCP_ALLOW_STDIO, value: 'false'}
            - {name: MCP_ALLOW_INSECURE, value: 'false'}
            - {name: MCP_ALLOW_URL_VARS, value: 'false'}
            - {name: A2A_ALLOW_INSECURE_REMOTES, value: 'false'}
            - {name: AGENT_ALLOW_SHELL, value: 'true'}
            - {name: MODEL, value: small}
            - {name: MODEL_API, value: anthropic}
            - {name: MODEL_API_KEY, value: ''}
            - {name: MODEL_BASE_URL, value: 'https://llm.example.com/v1'}
            - {name: AGENT_CA_BUNDLE, value: ''}
            - {name: AGENT_ENTRY, value: ''}
            - {name: AGENT_FORMAT, value: adam}
            - {name: AGENT_NAME, value: pinned-by-profile}
            - {name: AGENT_TERMINATION_LOG, value: /dev/termination-log}
            - {name: AGENT_UI, value: 'false'}
            - {name: AGENT_WORKSPACE, value: /var/lib/agentfolder/workspace}
            - {name: DATABASE_URL, value: 'sqlite:///var/lib/agentfolder/runs.db'}
            - {name: METRICS_ADDR, value: '0.0.0.0:9090'}
            - name: A2A_BEARER_TOKENS
              valueFrom:
                secretKeyRef: {name: pinned-by-profile-token, key: token}
            ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: metrics, containerPort: 9090, protocol: TCP}
            resources:
              requests: {cpu: 50m, memory: 192Mi}
              limits: {memory: 512Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:
            - {name: agentfolder-folder, mountPath: /etc/adam/agent, readOnly: true}
            - {name: agentfolder-data, mountPath: /var/lib/agentfolder}
            - {name: agentfolder-tmp, mountPath: /tmp}
            startupProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 1
              timeoutSeconds: 3
              failureThreshold: 180
            readinessProbe:
              httpGet: {path: /readyz, port: http}
              periodSeconds: 5
              timeoutSeconds: 3
            livenessProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 15
              timeoutSeconds: 3
              failureThreshold: 4
          volumes:
          - name: agentfolder-folder
            projected:
              defaultMode: 292
              sources:
              - configMap:
                  name: pinned-by-profile-26597b2100-1
                  items:
                  - {key: instructions.md, path: instructions.md}
          - name: agentfolder-data
            persistentVolumeClaim: {claimName: pinned-by-profile}
          - name: agentfolder-tmp
            emptyDir: {}
- agent:
    apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    metadata: {name: elaborate}
    spec:
      folder:
        files: {instructions.md: '---

            name: desk

            description: Answers questions.

            ---

            Answer briefly.

            '}
      model:
        name: small
        baseURL: https://llm.example.com/v1
        apiKeySecretRef: {name: all, key: key}
      profile: open
      runtime: {image: 'registry.example.com/agentfolder:0.1.0'}
      replicas: 2
      database:
        urlSecretRef: {name: all, key: uri}
      a2a:
        tokensSecretRef: {name: all, key: key}
        ui: true
      caBundle:
        configMapKeyRef: {name: ca, key: ca.crt}
      envFrom:
      - secretRef: {name: all}
      pod:
        labels: {team: a}
        nodeSelector: {pool: agents}
        volumes:
        - name: v
          secret: {secretName: all}
        volumeMounts:
        - {name: v, mountPath: /etc/agentfolder/values}
        sidecars:
        - {name: docs, image: 'docs:1'}
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: elaborate
      namespace: default
      labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: elaborate}
      annotations: {agentfolder.dev/applied: 6250a76e14f3a92e}
    spec:
      replicas: 2
      revisionHistoryLimit: 1
      selector:
        matchLabels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: elaborate}
      strategy:
        type: RollingUpdate
        rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
      template:
        metadata:
          labels: {team: a, app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent,
            app.kubernetes.io/instance: elaborate}
          annotations: {agentfolder.dev/snapshot: 26597b2100, agentfolder.dev/fingerprint: c3fcbbbf70119cdb0c36f04bf53d658e}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          initContainers:
          - name: docs
            image: docs:1
            restartPolicy: Always
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
          containers:
          - name: agent
            image: registry.example.com/agentfolder:0.1.0
            args: [serve]
            env:
            - {name: ADAM_AGENT_DIR, value: /etc/adam/agent}
            - {name: HOME, value: /tmp}
            - {name: LISTEN_ADDR, value: '0.0.0.0:8080'}
            - {name: PUBLIC_URL, value: 'http://elaborate.default.svc:8080/'}
            - {name: ROLE, value: all}
            - {name: MCP_ALLOW_STDIO, value: 'false'}
            - {name: MCP_ALLOW_INSECURE, value: 'false'}
            - {name: MCP_ALLOW_URL_VARS, value: 'false'}
            - {name: A2A_ALLOW_INSECURE_REMOTES, value: 'false'}
            - {name: AGENT_ALLOW_SHELL, value: 'false'}
            - {name: MODEL, value: small}
            - {name: MODEL_API, value: openai}
            - {name: MODEL_BASE_URL, value: 'https://llm.example.com/v1'}
            - {name: AGENT_CA_BUNDLE, value: /etc/agentfolder/ca/ca.crt}
            - {name: AGENT_ENTRY, value: ''}
            - {name: AGENT_FORMAT, value: adam}
            - {name: AGENT_NAME, value: elaborate}
            - {name: AGENT_TERMINATION_LOG, value: /dev/termination-log}
            - {name: AGENT_UI, value: 'true'}
            - {name: AGENT_WORKSPACE, value: /var/lib/agentfolder/workspace}
            - {name: METRICS_ADDR, value: '0.0.0.0:9090'}
            - name: MODEL_API_KEY
              valueFrom:
                secretKeyRef: {name: all, key: key}
            - name: A2A_BEARER_TOKENS
              valueFrom:
                secretKeyRef: {name: all, key: key}
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: all, key: uri}
            envFrom:
            - secretRef: {name: all}
            ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: metrics, containerPort: 9090, protocol: TCP}
            resources:
              requests: {cpu: 50m, memory: 192Mi}
              limits: {memory: 512Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:
            - {name: agentfolder-folder, mountPath: /etc/adam/agent, readOnly: true}
            - {name: agentfolder-data, mountPath: /var/lib/agentfolder}
            - {name: agentfolder-tmp, mountPath: /tmp}
            - {name: agentfolder-ca, mountPath: /etc/agentfolder/ca, readOnly: true}
            - {name: v, mountPath: /etc/agentfolder/values}
            startupProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 1
              timeoutSeconds: 3
              failureThreshold: 180
            readinessProbe:
              httpGet: {path: /readyz, port: http}
              periodSeconds: 5
              timeoutSeconds: 3
            livenessProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 15
              timeoutSeconds: 3
              failureThreshold: 4
            lifecycle:
              preStop:
                sleep: {seconds: 5}
          volumes:
          - name: agentfolder-folder
            projected:
              defaultMode: 292
              sources:
              - configMap:
                  name: elaborate-26597b2100-1
                  items:
                  - {key: instructions.md, path: instructions.md}
          - name: agentfolder-data
            emptyDir: {}
          - name: agentfolder-tmp
            emptyDir: {}
          - name: agentfolder-ca
            configMap:
              name: ca
              items:
              - {key: ca.crt, path: ca.crt}
          - name: v
            secret: {secretName: all}
          nodeSelector: {pool: agents}
- agent:
    apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    metadata: {name: own-model}
    spec:
      folder:
        files: {instructions.md: Help., agent.acl: "default_model = \"anthropic/own\"\nproviders \"anthropic\"\
            \ {\n  api_key = env(\"OWN_KEY\")\n  models \"own\" {}\n}\n"}
      env:
      - name: OWN_KEY
        valueFrom:
          secretKeyRef: {name: all, key: key}
      runtime: {image: 'registry.example.com/agentfolder:0.1.0'}
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: own-model
      namespace: default
      labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: own-model}
      annotations: {agentfolder.dev/max-replicas: '1', agentfolder.dev/applied: eb182e9fb7b96d6a}
    spec:
      replicas: 1
      revisionHistoryLimit: 1
      selector:
        matchLabels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: own-model}
      strategy:
        type: RollingUpdate
        rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
      template:
        metadata:
          labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: own-model}
          annotations: {agentfolder.dev/snapshot: 52ca6e2820, agentfolder.dev/fingerprint: 714481b00aa25f2b926e176ca14f4b4b}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
          - name: agent
            image: registry.example.com/agentfolder:0.1.0
            args: [serve]
            env:
            - {name: ADAM_AGENT_DIR, value: /etc/adam/agent}
            - {name: HOME, value: /tmp}
            - {name: LISTEN_ADDR, value: '0.0.0.0:8080'}
            - {name: PUBLIC_URL, value: 'http://own-model.default.svc:8080/'}
            - {name: ROLE, value: all}
            - {name: MCP_ALLOW_STDIO, value: 'false'}
            - {name: MCP_ALLOW_INSECURE, value: 'false'}
            - {name: MCP_ALLOW_URL_VARS, value: 'false'}
            - {name: A2A_ALLOW_INSECURE_REMOTES, value: 'false'}
            - {name: AGENT_ALLOW_SHELL, value: 'false'}
            - {name: AGENT_CA_BUNDLE, value: ''}
            - {name: AGENT_ENTRY, value: ''}
            - {name: AGENT_FORMAT, value: a3s}
            - {name: AGENT_NAME, value: own-model}
            - {name: AGENT_TERMINATION_LOG, value: /dev/termination-log}
            - {name: AGENT_UI, value: 'false'}
            - {name: AGENT_WORKSPACE, value: /var/lib/agentfolder/workspace}
            - {name: DATABASE_URL, value: 'sqlite:///var/lib/agentfolder/runs.db'}
            - {name: METRICS_ADDR, value: '0.0.0.0:9090'}
            - name: A2A_BEARER_TOKENS
              valueFrom:
                secretKeyRef: {name: own-model-token, key: token}
            - name: OWN_KEY
              valueFrom:
                secretKeyRef: {name: all, key: key}
            ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: metrics, containerPort: 9090, protocol: TCP}
            resources:
              requests: {cpu: 50m, memory: 192Mi}
              limits: {memory: 512Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:
            - {name: agentfolder-folder, mountPath: /etc/adam/agent, readOnly: true}
            - {name: agentfolder-data, mountPath: /var/lib/agentfolder}
            - {name: agentfolder-tmp, mountPath: /tmp}
            startupProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 1
              timeoutSeconds: 3
              failureThreshold: 180
            readinessProbe:
              httpGet: {path: /readyz, port: http}
              periodSeconds: 5
              timeoutSeconds: 3
            livenessProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 15
              timeoutSeconds: 3
              failureThreshold: 4
            lifecycle:
              preStop:
                sleep: {seconds: 5}
          volumes:
          - name: agentfolder-folder
            projected:
              defaultMode: 292
              sources:
              - configMap:
                  name: own-model-52ca6e2820-1
                  items:
                  - {key: agent.acl, path: agent.acl}
                  - {key: instructions.md, path: instructions.md}
          - name: agentfolder-data
            emptyDir: {}
          - name: agentfolder-tmp
            emptyDir: {}
- agent:
    apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    metadata: {name: adam}
    spec:
      folder:
        files: {instructions.md: '---

            name: desk

            description: Answers questions.

            ---

            Answer briefly.

            '}
      model: {name: small, baseURL: 'https://llm.example.com/v1'}
      runtime: {type: adam}
      database:
        urlSecretRef: {name: all, key: uri}
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: adam
      namespace: default
      labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: adam}
      annotations: {agentfolder.dev/applied: cf1a3a9bc6ecf48c}
    spec:
      replicas: 1
      revisionHistoryLimit: 1
      selector:
        matchLabels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: adam}
      strategy:
        type: RollingUpdate
        rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
      template:
        metadata:
          labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: adam}
          annotations: {agentfolder.dev/snapshot: 26597b2100, agentfolder.dev/fingerprint: f05ce8952281bc349bf826b08920b859}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            runAsUser: 10001
            runAsGroup: 10001
          containers:
          - name: agent
            image: ghcr.io/vymalo/another-adam-rs/coder:sha-4363924@sha256:1eb43882cc1a94663f03212f4df8999084b11e4f55a9d935041239fe60962c38
            command: [tini, --, adam-agent]
            env:
            - {name: ADAM_AGENT_DIR, value: /etc/adam/agent}
            - {name: HOME, value: /tmp}
            - {name: LISTEN_ADDR, value: '0.0.0.0:8080'}
            - {name: PUBLIC_URL, value: 'http://adam.default.svc:8080/'}
            - {name: ROLE, value: all}
            - {name: MCP_ALLOW_STDIO, value: 'false'}
            - {name: MCP_ALLOW_INSECURE, value: 'false'}
            - {name: MCP_ALLOW_URL_VARS, value: 'false'}
            - {name: A2A_ALLOW_INSECURE_REMOTES, value: 'false'}
            - {name: AGENT_ALLOW_SHELL, value: 'false'}
            - {name: MODEL, value: small}
            - {name: MODEL_API, value: openai}
            - {name: MODEL_API_KEY, value: ''}
            - {name: MODEL_BASE_URL, value: 'https://llm.example.com/v1'}
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: all, key: uri}
            - name: A2A_BEARER_TOKENS
              valueFrom:
                secretKeyRef: {name: adam-token, key: token}
            ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            resources:
              requests: {cpu: 50m, memory: 192Mi}
              limits: {memory: 512Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:
            - {name: agentfolder-folder, mountPath: /etc/adam/agent, readOnly: true}
            - {name: agentfolder-data, mountPath: /var/lib/agentfolder}
            - {name: agentfolder-tmp, mountPath: /tmp}
            startupProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 1
              timeoutSeconds: 3
              failureThreshold: 180
            readinessProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 5
              timeoutSeconds: 3
            livenessProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 15
              timeoutSeconds: 3
              failureThreshold: 4
            lifecycle:
              preStop:
                sleep: {seconds: 5}
          volumes:
          - name: agentfolder-folder
            projected:
              defaultMode: 292
              sources:
              - configMap:
                  name: adam-26597b2100-1
                  items:
                  - {key: instructions.md, path: instructions.md}
          - name: agentfolder-data
            emptyDir: {}
          - name: agentfolder-tmp
            emptyDir: {}
- agent:
    apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    metadata: {name: gibson}
    spec:
      folder:
        files: {go.mod: 'require github.com/zeroroot-ai/sdk v0.1.0

            '}
      runtime: {image: 'echo:1'}
      env:
      - {name: GIBSON_URL, value: 'https://gibson.example.com'}
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: gibson
      namespace: default
      labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: gibson}
      annotations: {agentfolder.dev/max-replicas: '1', agentfolder.dev/applied: 55b0f69a49822273}
    spec:
      replicas: 1
      revisionHistoryLimit: 1
      selector:
        matchLabels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: gibson}
      strategy: {type: Recreate}
      template:
        metadata:
          labels: {app.kubernetes.io/managed-by: agentfolder, app.kubernetes.io/component: agent, app.kubernetes.io/instance: gibson}
          annotations: {agentfolder.dev/snapshot: a079c67e8d, agentfolder.dev/fingerprint: 5c194603cd5cef01b7489700575074e4}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
          containers:
          - name: agent
            image: echo:1
            env:
            - {name: GIBSON_HEALTH_PORT, value: '8080'}
            - {name: GIBSON_HOST_KEY_PATH, value: /var/lib/agentfolder/.gibson/host_key.json}
            - {name: HOME, value: /var/lib/agentfolder}
            - {name: GIBSON_URL, value: 'https://gibson.example.com'}
            ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            resources:
              requests: {cpu: 50m, memory: 192Mi}
              limits: {memory: 512Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
            volumeMounts:
            - {name: agentfolder-folder, mountPath: /etc/adam/agent, readOnly: true}
            - {name: agentfolder-data, mountPath: /var/lib/agentfolder}
            - {name: agentfolder-tmp, mountPath: /tmp}
            startupProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 1
              timeoutSeconds: 3
              failureThreshold: 180
            readinessProbe:
              httpGet: {path: /readyz, port: http}
              periodSeconds: 5
              timeoutSeconds: 3
            livenessProbe:
              httpGet: {path: /healthz, port: http}
              periodSeconds: 15
              timeoutSeconds: 3
              failureThreshold: 4
          volumes:
          - name: agentfolder-folder
            projected:
              defaultMode: 292
              sources:
              - configMap:
                  name: gibson-a079c67e8d-1
                  items:
                  - {key: go.mod, path: go.mod}
          - name: agentfolder-data
            persistentVolumeClaim: {claimName: gibson}
          - name: agentfolder-tmp
            emptyDir: {}
