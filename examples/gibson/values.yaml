runtime:
  image: registry.example.com/echo:0.1.0  # built from folder/Dockerfile
env:
  - name: GIBSON_URL
    value: https://gibson.example.com
  - name: GIBSON_BOOTSTRAP_TOKEN
    valueFrom:
      # The token works once, so the Secret may be deleted after the agent has enrolled.
      secretKeyRef: {name: echo-bootstrap, key: token, optional: true}
storage:
  size: 1Gi  # keeps the host key
