apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "agentfolder.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "agentfolder.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "agentfolder.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # Profiles are read at start, so a change must restart the operator.
        checksum/profiles: {{ toYaml .Values.profiles | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "agentfolder.name" . | quote }}
      enableServiceLinks: false
      containers:
        - name: operator
          image: {{ include "agentfolder.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --leader-elect
            - --lease-name={{ include "agentfolder.name" . }}
            - --listen=:8080
            - --profiles=/etc/agentfolder/profiles.yaml
            - --agent-image={{ include "agentfolder.image" . }}
            {{- with include "agentfolder.toolsImage" . }}
            - {{ print "--tools-image=" . | quote }}
            {{- end }}
            {{- with .Values.maxConcurrentRollouts }}
            - --max-concurrent-rollouts={{ int . }}
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            {{- range .Values.watchNamespaces }}
            - --namespace={{ . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.securityContext }}
          securityContext:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - {name: profiles, mountPath: /etc/agentfolder, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: profiles
          configMap:
            name: {{ include "agentfolder.name" . }}-profiles
            # Without this key, a running pod keeps its file instead of losing it.
            items: [{key: profiles.yaml, path: profiles.yaml}]
        - name: tmp
          emptyDir: {sizeLimit: 16Mi}
      {{- with .Values.podSecurityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
