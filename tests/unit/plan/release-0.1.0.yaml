apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: desk
  namespace: agents
  uid: 00000000-0000-0000-0000-000000000001
spec:
  folder:
    configMaps:
    - name: files
    digest: sha256:ad2c82ab978ace2d35f8fb5cd2a34a72327a17919dfcec66ac68ca749fd42700
  model:
    name: small
    baseURL: https://llm.example.com/v1
    apiKeySecretRef:
      name: llm
      key: apiKey
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: files
  annotations:
    agentfolder.dev/files: '{"__d8d413c4d207-skills_count_main_.py": {"path": "skills/count/__main__.py",
      "executable": true}}'
data:
  instructions.md: '---

    name: desk

    description: Answers questions.

    ---

    Answer briefly.

    '
  skills__count__SKILL.md: '---

    name: count

    description: Counts.

    ---

    Run the script.

    '
  __d8d413c4d207-skills_count_main_.py: 'print(1)

    '
binaryData:
  skills__count__table.bin: AP8=
---
apiVersion: v1
kind: Secret
metadata:
  name: llm
stringData:
  apiKey: made-up-value
---
apiVersion: v1
kind: Secret
metadata:
  name: desk-token
  namespace: agents
  labels:
    app.kubernetes.io/managed-by: agentfolder
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: desk
  ownerReferences:
  - apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    name: desk
    uid: 00000000-0000-0000-0000-000000000001
    controller: true
    blockOwnerDeletion: true
  annotations:
    agentfolder.dev/applied: 6894d1a9abf7a453
type: Opaque
data:
  token: bWFkZS11cC10b2tlbg==
  fingerprintKey: bWFkZS11cC1rZXk=
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: desk-34003b4b8d-1
  namespace: agents
  labels:
    app.kubernetes.io/managed-by: agentfolder
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: desk
  annotations:
    agentfolder.dev/files: '{"__d8d413c4d207-skills_count_main_.py": {"path": "skills/count/__main__.py",
      "executable": true}}'
    agentfolder.dev/snapshot: 34003b4b8d
    agentfolder.dev/digest: sha256:ad2c82ab978ace2d35f8fb5cd2a34a72327a17919dfcec66ac68ca749fd42700
    agentfolder.dev/format: adam
    agentfolder.dev/entry: ''
    agentfolder.dev/applied: ed616d455352756c
  ownerReferences:
  - apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    name: desk
    uid: 00000000-0000-0000-0000-000000000001
    controller: true
    blockOwnerDeletion: true
immutable: true
data:
  instructions.md: '---

    name: desk

    description: Answers questions.

    ---

    Answer briefly.

    '
  skills__count__SKILL.md: '---

    name: count

    description: Counts.

    ---

    Run the script.

    '
  __d8d413c4d207-skills_count_main_.py: 'print(1)

    '
binaryData:
  skills__count__table.bin: AP8=
---
apiVersion: v1
kind: Service
metadata:
  name: desk
  namespace: agents
  labels:
    app.kubernetes.io/managed-by: agentfolder
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: desk
  ownerReferences:
  - apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    name: desk
    uid: 00000000-0000-0000-0000-000000000001
    controller: true
    blockOwnerDeletion: true
  annotations:
    agentfolder.dev/applied: a38cab7c6a96c970
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/managed-by: agentfolder
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: desk
  ports:
  - name: http
    protocol: TCP
    port: 8080
    targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: desk
  namespace: agents
  labels:
    app.kubernetes.io/managed-by: agentfolder
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: desk
  annotations:
    agentfolder.dev/max-replicas: '1'
    agentfolder.dev/applied: 9a2552fa967bcc07
  ownerReferences:
  - apiVersion: agentfolder.dev/v1alpha1
    kind: Agent
    name: desk
    uid: 00000000-0000-0000-0000-000000000001
    controller: true
    blockOwnerDeletion: true
spec:
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: agentfolder
      app.kubernetes.io/component: agent
      app.kubernetes.io/instance: desk
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: agentfolder
        app.kubernetes.io/component: agent
        app.kubernetes.io/instance: desk
      annotations:
        agentfolder.dev/snapshot: 34003b4b8d
        agentfolder.dev/fingerprint: 84f77abd02e57ead7a82d1bd1ed2e037
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: agent
        image: registry.example.com/agentfolder:0.1.0
        args:
        - serve
        env:
        - name: ADAM_AGENT_DIR
          value: /etc/adam/agent
        - name: HOME
          value: /tmp
        - name: LISTEN_ADDR
          value: 0.0.0.0:8080
        - name: PUBLIC_URL
          value: http://desk.agents.svc:8080/
        - name: ROLE
          value: all
        - name: MCP_ALLOW_STDIO
          value: 'false'
        - name: MCP_ALLOW_INSECURE
          value: 'false'
        - name: MCP_ALLOW_URL_VARS
          value: 'false'
        - name: A2A_ALLOW_INSECURE_REMOTES
          value: 'false'
        - name: AGENT_ALLOW_SHELL
          value: 'false'
        - name: MODEL
          value: small
        - name: MODEL_API
          value: openai
        - name: MODEL_BASE_URL
          value: https://llm.example.com/v1
        - name: AGENT_CA_BUNDLE
          value: ''
        - name: AGENT_ENTRY
          value: ''
        - name: AGENT_FORMAT
          value: adam
        - name: AGENT_NAME
          value: desk
        - name: AGENT_TERMINATION_LOG
          value: /dev/termination-log
        - name: AGENT_UI
          value: 'false'
        - name: AGENT_WORKSPACE
          value: /var/lib/agentfolder/workspace
        - name: DATABASE_URL
          value: sqlite:///var/lib/agentfolder/runs.db
        - name: METRICS_ADDR
          value: 0.0.0.0:9090
        - name: MODEL_API_KEY
          valueFrom:
            secretKeyRef:
              name: llm
              key: apiKey
        - name: A2A_BEARER_TOKENS
          valueFrom:
            secretKeyRef:
              name: desk-token
              key: token
        ports:
        - name: http
          containerPort: 8080
          protocol: TCP
        - name: metrics
          containerPort: 9090
          protocol: TCP
        resources:
          requests:
            cpu: 50m
            memory: 192Mi
          limits:
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: agentfolder-folder
          mountPath: /etc/adam/agent
          readOnly: true
        - name: agentfolder-data
          mountPath: /var/lib/agentfolder
        - name: agentfolder-tmp
          mountPath: /tmp
        startupProbe:
          httpGet:
            path: /healthz
            port: http
          periodSeconds: 1
          timeoutSeconds: 3
          failureThreshold: 180
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          periodSeconds: 5
          timeoutSeconds: 3
        livenessProbe:
          httpGet:
            path: /healthz
            port: http
          periodSeconds: 15
          timeoutSeconds: 3
          failureThreshold: 4
        lifecycle:
          preStop:
            sleep:
              seconds: 5
      volumes:
      - name: agentfolder-folder
        projected:
          defaultMode: 292
          sources:
          - configMap:
              name: desk-34003b4b8d-1
              items:
              - key: __d8d413c4d207-skills_count_main_.py
                path: skills/count/__main__.py
                mode: 365
              - key: instructions.md
                path: instructions.md
              - key: skills__count__SKILL.md
                path: skills/count/SKILL.md
              - key: skills__count__table.bin
                path: skills/count/table.bin
      - name: agentfolder-data
        emptyDir: {}
      - name: agentfolder-tmp
        emptyDir: {}
