# Prometheus alert rules for the operator. The chart wraps them in a PrometheusRule, and puts its
# own release's labels in place of job="agentfolder-metrics". Plain Prometheus can load this file.
groups:
  - name: agentfolder
    rules:
      - alert: AgentfolderNoLeader
        expr: absent(agentfolder_leader{job="agentfolder-metrics"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No agentfolder operator is at work.
          description: >-
            Agents go on serving, but no change reaches them. Look at the operator's pods and
            their logs.
      - alert: AgentfolderReconcileErrors
        expr: |
          sum(rate(agentfolder_reconcile_total{job="agentfolder-metrics", result="error"}[10m]))
            / sum(rate(agentfolder_reconcile_total{job="agentfolder-metrics"}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The agentfolder operator fails to reconcile.
          description: >-
            {{ $value | humanizePercentage }} of its passes end in an error. Its log names the
            Agents and the cause.
      - alert: AgentfolderQueueBacklog
        expr: max(agentfolder_queue_depth{job="agentfolder-metrics"}) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The agentfolder operator is falling behind.
          description: >-
            {{ $value }} Agents are waiting for a pass. Check the operator's CPU and the API
            server's latency.
      - alert: AgentfolderAgentsNotReady
        expr: |
          max by (reason) (
            agentfolder_agents{job="agentfolder-metrics", reason!~"Ready|Suspended"}
          ) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Agents are not ready.
          description: >-
            Agents with the reason {{ $labels.reason }}: {{ $value }}. Find them with
            "kubectl get agents -A -o wide".
