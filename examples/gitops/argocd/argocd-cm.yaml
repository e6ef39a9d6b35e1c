# Teaches Argo CD an Agent's health. Merge it into the ConfigMap that is there:
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.agentfolder.dev_Agent: |
    local waiting = {status = "Progressing", message = "Waiting for the agentfolder operator"}
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return waiting
    end

    local conditions = {}
    for _, condition in ipairs(obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled = conditions.Ready, conditions.Stalled
    if ready == nil then
      return waiting
    end

    local health = {status = "Progressing", message = ready.message}
    if stalled ~= nil and stalled.status == "True" then
      health.status = "Degraded"
    elseif ready.reason == "Suspended" then
      health.status = "Suspended"
    elseif ready.status == "True" then
      health.status = "Healthy"
    end
    return health
