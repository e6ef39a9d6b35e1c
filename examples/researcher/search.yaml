# A demonstration MCP server that knows a few made-up pages. It takes its script from a ConfigMap
# and its libraries from the agentfolder image: see ../README.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: search
          image: localhost/agentfolder:0.2.0
          command: [python, /search/demo_mcp_server.py, --listen, "0.0.0.0:8000"]
          env:
            - name: MCP_TOKEN
              valueFrom:
                secretKeyRef: {name: search, key: token}
          readinessProbe:
            httpGet: {path: /healthz, port: 8000}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: search, mountPath: /search}
      volumes:
        - name: search
          configMap: {name: search}
---
apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  selector: {app: search}
  ports:
    - port: 8000
