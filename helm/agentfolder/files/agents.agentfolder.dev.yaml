# Written by `make generate`. Change the code, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agents.agentfolder.dev
spec:
  group: agentfolder.dev
  scope: Namespaced
  names:
    kind: Agent
    listKind: AgentList
    plural: agents
    singular: agent
    shortNames:
    - af
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Available
      type: string
      jsonPath: .status.conditions[?(@.type=="Available")].status
    - name: Format
      type: string
      jsonPath: .status.folder.format
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: URL
      type: string
      jsonPath: .status.url
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.selector
    schema:
      openAPIV3Schema:
        type: object
        description: An AI agent that is defined as a folder, validated and run as pods.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The version of this schema.
          kind:
            type: string
            description: Agent.
          metadata:
            type: object
          spec:
            description: 'An agent: its folder, and how to run it. The usual one has just folder and model.'
            properties:
              model:
                properties:
                  name:
                    maxLength: 512
                    pattern: ^[!-~]+$
                    type: string
                    description: The model's name at its provider (MODEL).
                  baseURL:
                    maxLength: 2048
                    pattern: ^https?://[-._a-zA-Z0-9:\[\]]+([/?][!-~]*)?$
                    type: string
                    description: The address of the API, such as https://llm.example.com/v1 (MODEL_BASE_URL).
                  apiKeySecretRef:
                    properties:
                      name:
                        description: The name of the object, in the Agent's namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key whose value is used.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    description: 'The Secret key that holds the API key (MODEL_API_KEY). Omitted: the
                      key is empty.'
                  api:
                    description: The wire format (MODEL_API); openai, which is Chat Completions, when
                      omitted.
                    enum:
                    - openai
                    - openai-responses
                    - anthropic
                    type: string
                  check:
                    description: A starting pod makes one tiny call to the model. A refusal keeps the
                      old pods serving.
                    type: boolean
                  settings:
                    properties:
                      temperature:
                        maximum: 2
                        minimum: 0
                        type: number
                        description: How much the model varies its words, from 0 to 2.
                      topP:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The share of likely words that it chooses from, from 0 to 1.
                      maxTokens:
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        description: The most tokens in one response, reasoning included.
                      reasoningEffort:
                        maxLength: 512
                        pattern: ^[!-~]+$
                        type: string
                        description: How long it reasons, in its provider's words, such as none, low,
                          medium or high.
                    type: object
                    description: Generation settings, which win over the folder's.
                  contextWindow:
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                    description: 'The tokens that the model holds. Omitted: from the price tables, or
                      learnt from a refusal.'
                  aliases:
                    description: 'The provider''s name for each model name in the folder, such as sonnet:
                      my-large.'
                    maxProperties: 64
                    type: object
                    additionalProperties:
                      maxLength: 512
                      pattern: ^[!-~]+$
                      type: string
                  headers:
                    description: Headers for each call, not for secrets. {namespace} and {name} stand
                      for the Agent's.
                    maxProperties: 32
                    type: object
                    additionalProperties:
                      maxLength: 1024
                      pattern: ^[!-~]([ -~]*[!-~])?$
                      type: string
                  prices:
                    properties:
                      input:
                        description: Dollars for a million tokens of input.
                        maximum: 1000000000.0
                        minimum: 0
                        type: number
                      output:
                        description: Dollars for a million tokens of output.
                        maximum: 1000000000.0
                        minimum: 0
                        type: number
                      cacheWrite:
                        maximum: 1000000000.0
                        minimum: 0
                        type: number
                        description: Dollars for a million tokens written to the prompt cache; as input
                          when omitted.
                      cacheRead:
                        maximum: 1000000000.0
                        minimum: 0
                        type: number
                        description: Dollars for a million tokens read from the prompt cache; as input
                          when omitted.
                    required:
                    - input
                    - output
                    type: object
                    description: 'What the model costs. Omitted: from the price tables, if they know the
                      model.'
                type: object
                x-kubernetes-validations:
                - message: an alias must be ASCII text without spaces, of at most 512 characters
                  rule: '!has(self.aliases) || self.aliases.all(a, a.matches(''^[!-~]{1,512}$''))'
                - message: a header's name must be letters, digits, hyphens and underscores
                  rule: '!has(self.headers) || self.headers.all(h, h.matches(''^[-_a-zA-Z0-9]{1,128}$''))'
                - message: headers may not set accept-encoding, api-key, authorization, connection, content-length,
                    content-type, host, transfer-encoding, x-api-key; a key goes in apiKeySecretRef
                  rule: '!has(self.headers) || self.headers.all(h, !h.matches(''^(?i)(accept-encoding|api-key|authorization|connection|content-length|content-type|host|transfer-encoding|x-api-key)$''))'
                description: The language model. The Agent's wins, then the folder's (a3s), then the profile's.
              mcp:
                properties:
                  servers:
                    description: Fills in, moves or turns off the folder's MCP servers, by name, in subagents
                      too.
                    type: object
                    additionalProperties:
                      properties:
                        url:
                          maxLength: 2048
                          pattern: ^[!-~]+$
                          type: string
                          description: The address, in place of the folder's address or command. It may
                            hold ${VAR}. The folder's headers are not sent to another host.
                        headers:
                          description: Headers for each request, laid over the folder's. Write a token
                            as ${VAR}, and take the variable from a Secret in env.
                          type: object
                          additionalProperties:
                            maxLength: 1024
                            pattern: ^[!-~]([ -~]*[!-~])?$
                            type: string
                        disabled:
                          description: Leave the server out. It then needs no permission or variable.
                          type: boolean
                        optional:
                          type: boolean
                          description: 'Whether the agent starts while the server is down or lacks a variable.
                            Omitted: as the folder says.'
                      type: object
                  allowStdio:
                    description: Let the folder start MCP servers as processes in the pod (MCP_ALLOW_STDIO).
                    type: boolean
                  allowInsecure:
                    description: Let the folder reach MCP servers over plain http, in the cluster too
                      (MCP_ALLOW_INSECURE).
                    type: boolean
                  allowURLVars:
                    description: Let the folder use ${VAR} in an MCP server's address (MCP_ALLOW_URL_VARS).
                    type: boolean
                type: object
                description: What the folder's MCP servers may do, which is off unless turned on, and
                  changes to them.
              a2a:
                properties:
                  tokensSecretRef:
                    properties:
                      name:
                        description: The name of the object, in the Agent's namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key whose value is used.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    description: 'The Secret key that holds the callers'' bearer tokens, separated by
                      commas. Omitted: one is generated, in the Secret <name>-token under the key token.'
                  publicURL:
                    maxLength: 2048
                    pattern: ^https?://[-._a-zA-Z0-9:\[\]]+([/?][!-~]*)?$
                    type: string
                    description: 'The address on the agent''s card. Omitted: from expose, else the Service''s.'
                  ui:
                    description: Serve the built-in server's chat page at /ui.
                    type: boolean
                  callers:
                    description: Who else may call, by name. Adding or removing one restarts no pod.
                    items:
                      properties:
                        name:
                          description: The caller's name, which owns its runs and appears in the audit
                            log.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        admin:
                          description: The caller sees every run in full, and may approve any call.
                          type: boolean
                        serviceAccount:
                          properties:
                            namespace:
                              description: The ServiceAccount's namespace.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - namespace
                          - name
                          type: object
                          description: A ServiceAccount, whose token must have the audience agentfolder.dev/<namespace>/<name>
                            of this Agent.
                        oidc:
                          properties:
                            issuer:
                              description: The issuer, exactly as its tokens give it in iss.
                              maxLength: 2048
                              pattern: ^https?://[-._a-zA-Z0-9:\[\]]+([/?][!-~]*)?$
                              type: string
                            audience:
                              description: What a token's aud must hold.
                              maxLength: 512
                              minLength: 1
                              type: string
                            groups:
                              items:
                                maxLength: 512
                                minLength: 1
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              description: 'A token''s groups must hold one of these. Omitted: every subject
                                of the issuer is let in.'
                          required:
                          - issuer
                          - audience
                          type: object
                          description: The subjects of an OpenID Connect issuer, each of which is a caller
                            of its own.
                        tokenSecretRef:
                          properties:
                            name:
                              description: The name of the object, in the Agent's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key whose value is used.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: The Secret key that holds the caller's bearer token.
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of tokenSecretRef, serviceAccount and oidc
                        rule: '[has(self.tokenSecretRef), has(self.serviceAccount), has(self.oidc)].exists_one(h,
                          h)'
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  steps:
                    enum:
                    - none
                    - names
                    - full
                    type: string
                    description: 'What a caller sees of its runs'' tool calls: none, their names, or in
                      full with arguments and results. Omitted: names with ui, else none.'
                  allowInsecureRemotes:
                    description: Let the folder call remote subagents over plain http (A2A_ALLOW_INSECURE_REMOTES).
                    type: boolean
                type: object
                description: How the agent is called, and how it calls others.
              endpoints:
                properties:
                  mcp:
                    description: Offer the agent at /mcp as one MCP tool, ask, for editors and other agents.
                    type: boolean
                  openai:
                    description: Offer the agent at /v1 as a model, for chat front ends and OpenAI's SDKs.
                    type: boolean
                type: object
                description: More ways in, beside A2A. They have the same callers, budgets and approvals.
              tools:
                properties:
                  ask:
                    description: Tools whose every call waits for a person's approval, in subagents and
                      scripts too. Each is a name that the model sees, or a glob such as shop__refund*.
                    items:
                      maxLength: 256
                      pattern: ^[!-~]+$
                      type: string
                    maxItems: 256
                    type: array
                  deny:
                    description: Tools that are not offered, and are refused if called. This wins over
                      ask.
                    items:
                      maxLength: 256
                      pattern: ^[!-~]+$
                      type: string
                    maxItems: 256
                    type: array
                  approvers:
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 256
                    type: array
                    description: 'The names in a2a.callers that may approve, beside admins. Omitted: the
                      run''s own caller.'
                type: object
                description: Which tools need a person's approval, and which are refused.
              budget:
                properties:
                  dailyTokens:
                    maximum: 9007199254740991
                    minimum: 0
                    type: integer
                    description: The most tokens that all runs may use in a UTC day, over all replicas.
                  dailyTokensPerCaller:
                    maximum: 9007199254740991
                    minimum: 0
                    type: integer
                    description: The same for the runs of each caller.
                  dailyUSD:
                    maximum: 1000000000.0
                    minimum: 0
                    type: number
                    description: The most dollars that all runs may cost in a UTC day. The model's prices
                      must be known.
                type: object
                description: Limits on a day's spend. Past one, messages are refused until the next UTC
                  day.
              tests:
                properties:
                  threshold:
                    description: The score that every case must reach, from 0 to 1; 1 when omitted.
                    maximum: 1
                    minimum: 0
                    type: number
                  runs:
                    maximum: 50
                    minimum: 1
                    type: integer
                    description: 'How often each case runs. Omitted: as the case says, else 3 times.'
                  tags:
                    description: 'Run only the cases that have one of these tags. Omitted: all.'
                    items:
                      maxLength: 128
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  realTools:
                    description: Call the real MCP servers and remote agents where a case has no mock
                      for them.
                    type: boolean
                  timeoutSeconds:
                    description: How long all the cases together may take; 600 when omitted.
                    maximum: 86400
                    minimum: 1
                    type: integer
                type: object
                description: Run the folder's cases, in evals/, before a new revision takes traffic. An
                  empty one turns this on. It implies model.check.
                x-kubernetes-map-type: atomic
              env:
                description: Variables, as on a container, such as those that the folder names with ${VAR}.
                  Names that the operator sets are refused.
                items:
                  properties:
                    name:
                      description: The name of the variable.
                      maxLength: 253
                      pattern: ^[ -<>-~]+$
                      type: string
                    value:
                      type: string
                      description: 'Its value, as text. Keep secrets out of it: use valueFrom.'
                    valueFrom:
                      properties:
                        secretKeyRef:
                          properties:
                            name:
                              description: The name of the object, in the Agent's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key whose value is used.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            optional:
                              description: Start without the variable when the object or the key is missing.
                              type: boolean
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret. A change of its value rolls the pods.
                        configMapKeyRef:
                          properties:
                            name:
                              description: The name of the object, in the Agent's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            key:
                              description: The key whose value is used.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            optional:
                              description: Start without the variable when the object or the key is missing.
                              type: boolean
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a ConfigMap. A change of its value rolls the pods.
                        fieldRef:
                          type: object
                          description: A field of the pod, as on a container.
                          x-kubernetes-preserve-unknown-fields: true
                        resourceFieldRef:
                          type: object
                          description: A resource request or limit, as on a container.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef, fieldRef and resourceFieldRef
                        rule: '[has(self.secretKeyRef), has(self.configMapKeyRef), has(self.fieldRef),
                          has(self.resourceFieldRef)].exists_one(given, given)'
                      description: Where its value comes from.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set value or valueFrom, not both
                    rule: '!has(self.value) || !has(self.valueFrom)'
                  - message: the operator sets this variable; use the Agent's own field for it (model,
                      mcp, a2a, allowShell, database, caBundle)
                    rule: '!(self.name in [''A2A_ALLOW_INSECURE_REMOTES'', ''A2A_BEARER_TOKENS'', ''ADAM_AGENT_DIR'',
                      ''AGENT_ALLOW_SHELL'', ''AGENT_CA_BUNDLE'', ''AGENT_ENTRY'', ''AGENT_FORMAT'', ''AGENT_NAME'',
                      ''AGENT_TERMINATION_LOG'', ''AGENT_UI'', ''AGENT_WORKSPACE'', ''DATABASE_URL'',
                      ''GIBSON_HEALTH_PORT'', ''GIBSON_HOST_KEY_PATH'', ''HOME'', ''LISTEN_ADDR'', ''MCP_ALLOW_INSECURE'',
                      ''MCP_ALLOW_STDIO'', ''MCP_ALLOW_URL_VARS'', ''METRICS_ADDR'', ''MODEL'', ''MODEL_API'',
                      ''MODEL_API_KEY'', ''MODEL_BASE_URL'', ''PUBLIC_URL'', ''ROLE''])'
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              envFrom:
                description: Secrets and ConfigMaps whose keys all become variables.
                items:
                  properties:
                    secretRef:
                      properties:
                        name:
                          description: The name of the object, in the Agent's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        optional:
                          description: Start without these variables when the object is missing.
                          type: boolean
                      required:
                      - name
                      type: object
                      description: A Secret whose keys all become variables.
                    configMapRef:
                      properties:
                        name:
                          description: The name of the object, in the Agent's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        optional:
                          description: Start without these variables when the object is missing.
                          type: boolean
                      required:
                      - name
                      type: object
                      description: A ConfigMap whose keys all become variables.
                    prefix:
                      description: Put before each key.
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of secretRef and configMapRef
                    rule: has(self.secretRef) != has(self.configMapRef)
                maxItems: 64
                type: array
              database:
                properties:
                  urlSecretRef:
                    properties:
                      name:
                        description: The name of the object, in the Agent's namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key whose value is used.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    description: The Secret key that holds a PostgreSQL URL (DATABASE_URL).
                type: object
                description: Keep runs in PostgreSQL. Without it, one pod runs at most.
              storage:
                properties:
                  size:
                    description: The size of the claim; 1Gi when omitted.
                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  storageClassName:
                    type: string
                    description: Its storage class; the cluster's default when omitted.
                type: object
                description: Without a database, keep runs in SQLite on a claim, which outlives the Agent.
                  With neither, runs last as long as their pod.
              runtime:
                properties:
                  type:
                    description: builtin, the default, is this project's server. adam is upstream's adam-agent.
                    enum:
                    - builtin
                    - adam
                    type: string
                  image:
                    maxLength: 512
                    pattern: ^[!-~]+$
                    type: string
                    description: Replaces the runtime's image. Required for a gibson folder, which is
                      a program.
                  grpcPort:
                    maximum: 65535
                    minimum: 1
                    type: integer
                    description: 'For a gibson program that serves gRPC: the port of its Service and probes.'
                type: object
                description: The server that runs the folder.
              suspend:
                description: Run no pods, and keep everything else.
                type: boolean
              resources:
                properties:
                  requests:
                    description: 'What the scheduler reserves, such as cpu: 100m.'
                    type: object
                    additionalProperties:
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                  limits:
                    description: 'The most that the container may use, such as memory: 512Mi.'
                    type: object
                    additionalProperties:
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                type: object
                description: 'For the agent''s container. Omitted: requests of 50m and 192Mi, and a limit
                  of 512Mi.'
              caBundle:
                properties:
                  configMapKeyRef:
                    properties:
                      name:
                        description: The name of the object, in the Agent's namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      key:
                        description: The key whose value is used.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    description: The ConfigMap key that holds the certificates, in PEM.
                required:
                - configMapKeyRef
                type: object
                description: More certificate authorities to trust in calls to models, MCP servers and
                  agents.
              expose:
                properties:
                  host:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: The host name that callers outside the cluster use.
                  ingress:
                    properties:
                      className:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        description: The IngressClass; the cluster's default when omitted.
                      tlsSecretName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        description: The Secret that holds the host's certificate. With it, the agent's
                          address is https.
                      annotations:
                        description: Annotations for the Ingress. Locked unless the profile says otherwise.
                        type: object
                        additionalProperties:
                          type: string
                    type: object
                    description: Create an Ingress. This is the default.
                  gateway:
                    properties:
                      parentRefs:
                        description: The Gateways that the HTTPRoute attaches to.
                        items:
                          properties:
                            name:
                              description: The name of the Gateway.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            namespace:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                              description: Its namespace; the Agent's when omitted.
                            sectionName:
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                              description: The listener to attach to.
                            port:
                              maximum: 65535
                              minimum: 1
                              type: integer
                              description: The listener's port.
                            group:
                              type: string
                              description: The parent's API group, when it is not a Gateway.
                            kind:
                              minLength: 1
                              type: string
                              description: The parent's kind, when it is not a Gateway.
                          required:
                          - name
                          type: object
                        type: array
                      requestTimeout:
                        description: How long the gateway lets a response last, such as 30m; 0s, the default,
                          is no limit. Write unset for a gateway that lacks the timeouts of an HTTPRoute,
                          such as GKE's.
                        pattern: ^(unset|([0-9]{1,5}(h|m|s|ms)){1,4})$
                        type: string
                    type: object
                    description: Create an HTTPRoute instead. The agent's address is then https.
                type: object
                x-kubernetes-validations:
                - message: set ingress or gateway, not both
                  rule: '!has(self.ingress) || !has(self.gateway)'
                description: Make the agent reachable from outside the cluster.
              allowFrom:
                items:
                  properties:
                    podSelector:
                      type: object
                      description: A label selector for pods; in the Agent's namespace unless namespaceSelector
                        is set.
                      x-kubernetes-preserve-unknown-fields: true
                    namespaceSelector:
                      type: object
                      description: A label selector for namespaces.
                      x-kubernetes-preserve-unknown-fields: true
                    ipBlock:
                      type: object
                      description: 'A range of addresses: cidr, and optionally except.'
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                type: array
                description: 'Who may connect, as the peers of a NetworkPolicy. Omitted: no policy. Empty:
                  nobody.'
              allowTo:
                items:
                  properties:
                    to:
                      items:
                        properties:
                          podSelector:
                            properties:
                              matchLabels:
                                description: Labels that must all be there.
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                description: Requirements that must all be met.
                                items:
                                  properties:
                                    key:
                                      description: The label's key.
                                      type: string
                                    operator:
                                      description: How the label is compared.
                                      enum:
                                      - In
                                      - NotIn
                                      - Exists
                                      - DoesNotExist
                                      type: string
                                    values:
                                      description: The values, for In and NotIn.
                                      items:
                                        type: string
                                      type: array
                                  required:
                                  - key
                                  - operator
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            type: object
                            description: Pods; in the Agent's namespace unless namespaceSelector is set.
                            x-kubernetes-preserve-unknown-fields: true
                          namespaceSelector:
                            properties:
                              matchLabels:
                                description: Labels that must all be there.
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                description: Requirements that must all be met.
                                items:
                                  properties:
                                    key:
                                      description: The label's key.
                                      type: string
                                    operator:
                                      description: How the label is compared.
                                      enum:
                                      - In
                                      - NotIn
                                      - Exists
                                      - DoesNotExist
                                      type: string
                                    values:
                                      description: The values, for In and NotIn.
                                      items:
                                        type: string
                                      type: array
                                  required:
                                  - key
                                  - operator
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            type: object
                            description: Namespaces; all their pods unless podSelector is set.
                            x-kubernetes-preserve-unknown-fields: true
                          ipBlock:
                            properties:
                              cidr:
                                description: A range of addresses, such as 192.0.2.0/24. It cannot be
                                  a host name.
                                type: string
                              except:
                                description: Smaller ranges inside it that are left out.
                                items:
                                  type: string
                                type: array
                            required:
                            - cidr
                            type: object
                            description: Addresses outside the cluster.
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                      description: 'The destinations. Omitted or empty: everywhere.'
                    ports:
                      items:
                        properties:
                          port:
                            description: 'The number or name of a pod''s port, not of its Service''s.
                              Omitted: every port.'
                            x-kubernetes-int-or-string: true
                          endPort:
                            maximum: 65535
                            minimum: 1
                            type: integer
                            description: Makes it a range, from port to this one.
                          protocol:
                            description: TCP when omitted.
                            enum:
                            - TCP
                            - UDP
                            - SCTP
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                      description: 'Their ports. Omitted or empty: all.'
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 256
                type: array
                description: 'Where the pods may connect, as the egress rules of a NetworkPolicy. DNS
                  is added. Omitted: no policy. Empty: DNS only.'
              pod:
                properties:
                  labels:
                    description: Labels for the pods. Those in the Deployment's selector are reserved.
                    type: object
                    additionalProperties:
                      type: string
                  annotations:
                    description: Annotations for the pods. Those under agentfolder.dev/ are reserved.
                    type: object
                    additionalProperties:
                      type: string
                  nodeSelector:
                    description: As on a pod.
                    type: object
                    additionalProperties:
                      type: string
                  tolerations:
                    description: As on a pod.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  affinity:
                    type: object
                    description: As on a pod.
                    x-kubernetes-preserve-unknown-fields: true
                  topologySpreadConstraints:
                    description: As on a pod.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  priorityClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: As on a pod.
                  runtimeClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: As on a pod. Consider a sandbox for agents with allowShell or mcp.allowStdio.
                  terminationGracePeriodSeconds:
                    description: How long a stopping pod has to finish its model and tool calls; 60 when
                      omitted.
                    maximum: 86400
                    minimum: 0
                    type: integer
                  serviceAccountName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: The pods' service account. Its token is not mounted. Locked by default.
                  imagePullSecrets:
                    description: Secrets for pulling the images.
                    items:
                      properties:
                        name:
                          description: The name of the object, in the Agent's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  securityContext:
                    type: object
                    description: Laid over a pod context that passes Pod Security restricted. An empty
                      one leaves every user and group id to the cluster, as OpenShift needs. Locked by
                      default.
                    x-kubernetes-preserve-unknown-fields: true
                  volumes:
                    description: More volumes, as on a pod. Locked by default.
                    items:
                      properties:
                        name:
                          description: The name that mounts refer to. Names that start with agentfolder-
                            are reserved.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        configMap:
                          properties:
                            name:
                              description: The name of the ConfigMap or Secret.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            items:
                              description: The keys to mount, each with its path. All of them when omitted.
                              items:
                                properties:
                                  key:
                                    description: The key to mount.
                                    minLength: 1
                                    type: string
                                required:
                                - key
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            optional:
                              description: Start although the object or a key is missing.
                              type: boolean
                          required:
                          - name
                          type: object
                          description: A ConfigMap. A change of a mounted value rolls the pods.
                          x-kubernetes-preserve-unknown-fields: true
                        secret:
                          properties:
                            secretName:
                              description: The name of the Secret.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            items:
                              description: The keys to mount, each with its path. All of them when omitted.
                              items:
                                properties:
                                  key:
                                    description: The key to mount.
                                    minLength: 1
                                    type: string
                                required:
                                - key
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            optional:
                              description: Start although the object or a key is missing.
                              type: boolean
                          required:
                          - secretName
                          type: object
                          description: A Secret. A change of a mounted value rolls the pods.
                          x-kubernetes-preserve-unknown-fields: true
                        projected:
                          properties:
                            sources:
                              description: What the volume is made of.
                              items:
                                properties:
                                  configMap:
                                    properties:
                                      name:
                                        description: The name of the ConfigMap or Secret.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                        type: string
                                      items:
                                        description: The keys to mount, each with its path. All of them
                                          when omitted.
                                        items:
                                          properties:
                                            key:
                                              description: The key to mount.
                                              minLength: 1
                                              type: string
                                          required:
                                          - key
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      optional:
                                        description: Start although the object or a key is missing.
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                    description: A ConfigMap. A change of a mounted value rolls the pods.
                                    x-kubernetes-preserve-unknown-fields: true
                                  secret:
                                    properties:
                                      name:
                                        description: The name of the ConfigMap or Secret.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                        type: string
                                      items:
                                        description: The keys to mount, each with its path. All of them
                                          when omitted.
                                        items:
                                          properties:
                                            key:
                                              description: The key to mount.
                                              minLength: 1
                                              type: string
                                          required:
                                          - key
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      optional:
                                        description: Start although the object or a key is missing.
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                    description: A Secret. A change of a mounted value rolls the pods.
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                          type: object
                          description: Several sources in one directory.
                          x-kubernetes-preserve-unknown-fields: true
                        image:
                          properties:
                            reference:
                              description: The image, which the profile's limits must allow.
                              minLength: 1
                              type: string
                          required:
                          - reference
                          type: object
                          description: The files of an image.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  volumeMounts:
                    description: Where the agent's container mounts them. The operator's own paths are
                      reserved.
                    items:
                      properties:
                        name:
                          description: The name of the volume.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        mountPath:
                          description: Where it appears in the container.
                          pattern: ^/.*$
                          type: string
                      required:
                      - name
                      - mountPath
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  sidecars:
                    description: Containers that start before the agent and stop after it, such as MCP
                      servers.
                    items:
                      properties:
                        name:
                          description: The container's name.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        image:
                          description: Its image, which the profile's limits must allow.
                          minLength: 1
                          type: string
                        imagePullPolicy:
                          enum:
                          - Always
                          - IfNotPresent
                          - Never
                          type: string
                          description: When the image is pulled.
                        command:
                          description: Replaces the image's entry point.
                          items:
                            type: string
                          type: array
                        args:
                          description: Arguments for the entry point.
                          items:
                            type: string
                          type: array
                        workingDir:
                          type: string
                          description: The directory that it starts in.
                        env:
                          description: Variables, as on a container.
                          items:
                            properties:
                              name:
                                description: The name of the variable.
                                maxLength: 253
                                pattern: ^[ -<>-~]+$
                                type: string
                              value:
                                type: string
                                description: 'Its value, as text. Keep secrets out of it: use valueFrom.'
                              valueFrom:
                                properties:
                                  secretKeyRef:
                                    properties:
                                      name:
                                        description: The name of the object, in the Agent's namespace.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                        type: string
                                      key:
                                        description: The key whose value is used.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      optional:
                                        description: Start without the variable when the object or the
                                          key is missing.
                                        type: boolean
                                    required:
                                    - name
                                    - key
                                    type: object
                                    description: A key of a Secret. A change of its value rolls the pods.
                                  configMapKeyRef:
                                    properties:
                                      name:
                                        description: The name of the object, in the Agent's namespace.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                        type: string
                                      key:
                                        description: The key whose value is used.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      optional:
                                        description: Start without the variable when the object or the
                                          key is missing.
                                        type: boolean
                                    required:
                                    - name
                                    - key
                                    type: object
                                    description: A key of a ConfigMap. A change of its value rolls the
                                      pods.
                                  fieldRef:
                                    type: object
                                    description: A field of the pod, as on a container.
                                    x-kubernetes-preserve-unknown-fields: true
                                  resourceFieldRef:
                                    type: object
                                    description: A resource request or limit, as on a container.
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of secretKeyRef, configMapKeyRef, fieldRef
                                    and resourceFieldRef
                                  rule: '[has(self.secretKeyRef), has(self.configMapKeyRef), has(self.fieldRef),
                                    has(self.resourceFieldRef)].exists_one(given, given)'
                                description: Where its value comes from.
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set value or valueFrom, not both
                              rule: '!has(self.value) || !has(self.valueFrom)'
                          maxItems: 256
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        envFrom:
                          description: Secrets and ConfigMaps whose keys all become variables.
                          items:
                            properties:
                              secretRef:
                                properties:
                                  name:
                                    description: The name of the object, in the Agent's namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    type: string
                                  optional:
                                    description: Start without these variables when the object is missing.
                                    type: boolean
                                required:
                                - name
                                type: object
                                description: A Secret whose keys all become variables.
                              configMapRef:
                                properties:
                                  name:
                                    description: The name of the object, in the Agent's namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    type: string
                                  optional:
                                    description: Start without these variables when the object is missing.
                                    type: boolean
                                required:
                                - name
                                type: object
                                description: A ConfigMap whose keys all become variables.
                              prefix:
                                description: Put before each key.
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of secretRef and configMapRef
                              rule: has(self.secretRef) != has(self.configMapRef)
                          maxItems: 64
                          type: array
                        ports:
                          description: The ports that it listens on. The agent reaches them at localhost.
                          items:
                            properties:
                              containerPort:
                                description: The port's number.
                                maximum: 65535
                                minimum: 1
                                type: integer
                              name:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                                description: Its name, for probes.
                              protocol:
                                description: TCP when omitted.
                                enum:
                                - TCP
                                - UDP
                                - SCTP
                                type: string
                            required:
                            - containerPort
                            type: object
                          type: array
                        resources:
                          properties:
                            requests:
                              description: 'What the scheduler reserves, such as cpu: 100m.'
                              type: object
                              additionalProperties:
                                pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                x-kubernetes-int-or-string: true
                            limits:
                              description: 'The most that the container may use, such as memory: 512Mi.'
                              type: object
                              additionalProperties:
                                pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                x-kubernetes-int-or-string: true
                          type: object
                          description: Requests and limits.
                        volumeMounts:
                          description: Volumes to mount.
                          items:
                            properties:
                              name:
                                description: The name of the volume.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              mountPath:
                                description: Where it appears in the container.
                                pattern: ^/.*$
                                type: string
                            required:
                            - name
                            - mountPath
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        securityContext:
                          description: Laid over a context that passes Pod Security restricted.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        startupProbe:
                          type: object
                          description: The agent starts once this probe passes.
                          x-kubernetes-preserve-unknown-fields: true
                        readinessProbe:
                          type: object
                          description: As on a container.
                          x-kubernetes-preserve-unknown-fields: true
                        livenessProbe:
                          type: object
                          description: As on a container.
                          x-kubernetes-preserve-unknown-fields: true
                        lifecycle:
                          type: object
                          description: As on a container.
                          x-kubernetes-preserve-unknown-fields: true
                        restartPolicy:
                          description: 'Always: sidecars are native ones.'
                          type: string
                          enum:
                          - Always
                      required:
                      - name
                      - image
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
                description: Placement, identity and additions for the pods.
              allowShell:
                description: 'Let the folder run a shell in the pod: prompt commands, hooks and shell
                  tools.'
                type: boolean
              folder:
                properties:
                  configMaps:
                    description: 'ConfigMaps that hold the files. In a key, __ stands for /: skills__triage__SKILL.md.'
                    items:
                      properties:
                        name:
                          description: The name of the object, in the Agent's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        path:
                          description: The directory of the folder that this ConfigMap's files go under;
                            the top when omitted.
                          maxLength: 1024
                          pattern: ^((\.?[^./][^/]*)(/(\.?[^./][^/]*))*/?)?$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 2000
                    type: array
                  files:
                    description: Files written inline, by path, for small agents.
                    type: object
                    additionalProperties:
                      type: string
                  format:
                    enum:
                    - adam
                    - a3s
                    - claude
                    - ollie
                    - gibson
                    - claude-code
                    type: string
                    description: The folder's format; detected when omitted.
                  entry:
                    maxLength: 255
                    minLength: 1
                    type: string
                    description: Which agent to run, where the files define several.
                  digest:
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                    description: Use the files only once they have this digest. `agentfolder pack` writes
                      it, so that a folder edit also changes the Agent and deploy tools wait until the
                      new files are checked.
                type: object
                x-kubernetes-validations:
                - message: set configMaps, files or both
                  rule: (has(self.configMaps) && size(self.configMaps) > 0) || (has(self.files) && size(self.files)
                    > 0)
                description: 'The agent''s files. They are checked first: a folder with errors never reaches
                  a pod.'
              profile:
                description: The platform team's set of defaults and limits; default when omitted.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              replicas:
                description: How many pods to run. More than one needs a database. Autoscalers target
                  the Agent.
                maximum: 2147483647
                minimum: 0
                type: integer
                default: 1
              pinRevision:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: Serve this revision from status.history, whatever the folder and model now
                  are.
            required:
            - folder
            type: object
          status:
            description: What the operator found, and what is running.
            properties:
              observedGeneration:
                description: The generation of the spec that this status is about; -1 until the operator
                  has seen it.
                type: integer
              conditions:
                description: The state, as Flux and Helm read it.
                items:
                  properties:
                    type:
                      description: Ready, FolderValid, Available, and while not ready one of Reconciling
                        and Stalled.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one stable word.
                      type: string
                    message:
                      description: Why, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      description: The generation of the spec that it is about.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              findings:
                description: Every problem, errors first; at most 50.
                items:
                  properties:
                    severity:
                      description: An error keeps the Agent from being ready; a warning does not.
                      enum:
                      - error
                      - warning
                      type: string
                    code:
                      description: The kind of problem, in one stable word.
                      type: string
                    path:
                      description: A file of the folder, or a field of the Agent.
                      type: string
                    line:
                      type: integer
                      description: The line in that file.
                    message:
                      description: The cause and the fix.
                      type: string
                  required:
                  - severity
                  - code
                  - path
                  - message
                  type: object
                maxItems: 50
                type: array
              errors:
                description: How many errors there are in all.
                type: integer
              warnings:
                description: How many warnings there are in all.
                type: integer
              folder:
                properties:
                  format:
                    description: The format, given or detected.
                    type: string
                  name:
                    description: The agent's name in its files, under which its runs are stored.
                    type: string
                  digest:
                    description: The digest of all paths, bytes and executable bits.
                    type: string
                type: object
                description: The folder that was last read, valid or not.
              servingDigest:
                description: 'The digest of the last good folder: the one last fully rolled out.'
                type: string
              history:
                description: The latest revisions, newest first; at most 10. Each is a folder, a model
                  and an image.
                items:
                  properties:
                    revision:
                      description: Its number, for pinRevision. A revision that comes back keeps it.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    digest:
                      description: The digest of its folder.
                      type: string
                    model:
                      description: The name of its model, unless the folder chooses that.
                      type: string
                    image:
                      description: Its server's image. The tools image counts as the slim one of the same
                        version.
                      type: string
                    outcome:
                      description: What became of it. Failed means that its pods or its tests could not
                        start.
                      enum:
                      - Testing
                      - TestsFailed
                      - RollingOut
                      - Serving
                      - Superseded
                      - Failed
                      type: string
                    time:
                      description: When outcome last changed.
                      type: string
                    snapshot:
                      description: The snapshot of its folder, which may have been removed since.
                      type: string
                    modelSpec:
                      description: All of model, as its pods get it.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    runtime:
                      description: Its runtime.type; builtin when omitted.
                      enum:
                      - builtin
                      - adam
                      type: string
                    imageIsDefault:
                      description: Whether the operator chose the image, and not runtime.image.
                      type: boolean
                    toolsImage:
                      description: The tools image, if it runs that in place of a default image.
                      type: string
                    servedOrder:
                      description: Highest for the revision that served last. Omitted if it has never
                        served.
                      type: integer
                    verdicts:
                      description: The results of its latest tests, newest first.
                      items:
                        properties:
                          tests:
                            description: A hash of the value of spec.tests that it was reached under.
                            type: string
                          passed:
                            description: Whether the revision passed.
                            type: boolean
                          job:
                            description: The Job that ran the tests. Only the last one that failed is
                              kept.
                            type: string
                          findings:
                            description: The graders that failed.
                            items:
                              properties:
                                severity:
                                  description: An error keeps the Agent from being ready; a warning does
                                    not.
                                  enum:
                                  - error
                                  - warning
                                  type: string
                                code:
                                  description: The kind of problem, in one stable word.
                                  type: string
                                path:
                                  description: A file of the folder, or a field of the Agent.
                                  type: string
                                line:
                                  type: integer
                                  description: The line in that file.
                                message:
                                  description: The cause and the fix.
                                  type: string
                              required:
                              - severity
                              - code
                              - path
                              - message
                              type: object
                            type: array
                        required:
                        - tests
                        - passed
                        - job
                        type: object
                      type: array
                    lastAttempt:
                      properties:
                        tests:
                          description: A hash of the value of spec.tests that it ran under.
                          type: string
                        number:
                          description: How many attempts there have been.
                          type: integer
                        job:
                          description: Its Job.
                          type: string
                        podTemplate:
                          description: A hash of that Job's pod template. When the template changes, the
                            counts start anew.
                          type: string
                        time:
                          description: When it ended.
                          pattern: ^[0-9]{4}(-[0-9]{2}){2}T[0-9:]{8}Z$
                          type: string
                        broken:
                          description: How many ran out of time or memory, or met a fault that waiting
                            does not mend.
                          type: integer
                        cutShort:
                          description: How many were ended by an error of the model or a remote agent,
                            after paid calls.
                          type: integer
                        reason:
                          description: The reason that it gives the Ready condition.
                          enum:
                          - TestsNotRun
                          - ModelRejected
                          - RequirementsNotMet
                          type: string
                        findings:
                          description: Why it reached no verdict.
                          items:
                            properties:
                              severity:
                                description: An error keeps the Agent from being ready; a warning does
                                  not.
                                enum:
                                - error
                                - warning
                                type: string
                              code:
                                description: The kind of problem, in one stable word.
                                type: string
                              path:
                                description: A file of the folder, or a field of the Agent.
                                type: string
                              line:
                                type: integer
                                description: The line in that file.
                              message:
                                description: The cause and the fix.
                                type: string
                            required:
                            - severity
                            - code
                            - path
                            - message
                            type: object
                          minItems: 1
                          type: array
                      required:
                      - tests
                      - number
                      - job
                      - podTemplate
                      - time
                      - reason
                      - findings
                      type: object
                      description: Its latest test Job, if that ended without a verdict.
                    retest:
                      description: A hash of the retest annotation that last asked for its tests again.
                      type: string
                    fromBackup:
                      description: It was read from the backup, so it is held to today's profile before
                        it serves again.
                      type: boolean
                  required:
                  - revision
                  - outcome
                  - snapshot
                  type: object
                maxItems: 10
                type: array
              rollout:
                properties:
                  revision:
                    description: The revision that is meant to serve, whether or not it does yet.
                    type: integer
                  snapshot:
                    description: The snapshot of the last good folder.
                    type: string
                  name:
                    description: The agent's name in that folder.
                    type: string
                  template:
                    description: A hash of the pod template, once it is fully rolled out.
                    type: string
                  tokens:
                    description: A keyed hash of the A2A_BEARER_TOKENS that were last fully rolled out.
                    type: string
                  retest:
                    description: A hash of the retest annotation that was last acted on.
                    type: string
                  profileCallers:
                    description: The callers that its profile gave it, for use while that profile is invalid.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  replicaLimit:
                    description: 'While its profile is invalid: the replicas that it had before, and may
                      not exceed.'
                    type: integer
                  fleet:
                    properties:
                      operator:
                        description: A hash of the operator's version and images, as the Agent last got
                          them.
                        type: string
                      profile:
                        description: A hash of its profile, likewise.
                        type: string
                      waiting:
                        description: One of those changed while it was ready, and has yet to reach its
                          pods.
                        type: boolean
                      place:
                        description: The change for which it holds one of maxConcurrentRollouts places.
                        type: string
                      spec:
                        description: A hash of its own spec. With the next three, it tells its own changes
                          from the fleet's.
                        type: string
                      snapshot:
                        description: The snapshot of its folder.
                        type: string
                      references:
                        description: A hash of the names of the Secrets and ConfigMaps that its pods read.
                        type: string
                      fingerprint:
                        description: A keyed hash of their values.
                        type: string
                    type: object
                    description: Its part in changes of the operator or of its profile.
                type: object
                description: The operator's own record of its rollouts.
              url:
                description: The address on the agent's card.
                type: string
              replicas:
                description: How many pods exist.
                type: integer
              readyReplicas:
                description: How many of them are ready.
                type: integer
              selector:
                description: The label selector of the pods, for autoscalers.
                type: string
            type: object
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$')
          message: the name must be a DNS label that starts with a letter, of at most 52 characters
