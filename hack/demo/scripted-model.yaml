# hack/scripted_model.py as a Service, for the demo and the end-to-end tests. The script comes from
# a ConfigMap, and its libraries from the agentfolder image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scripted-model
spec:
  selector:
    matchLabels: {app: scripted-model}
  template:
    metadata:
      labels: {app: scripted-model}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: script
          image: localhost/agentfolder
          command: [python, /script/scripted_model.py, --listen, "0.0.0.0:8000"]
          readinessProbe:
            tcpSocket: {port: 8000}
            periodSeconds: 1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: script, mountPath: /script}
      volumes:
        - name: script
          configMap: {name: scripted-model}
---
apiVersion: v1
kind: Service
metadata:
  name: scripted-model
spec:
  selector: {app: scripted-model}
  ports:
    - port: 8000
