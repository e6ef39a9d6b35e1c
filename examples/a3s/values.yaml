# The logbook and the schedule's conversation outlive the pod on a volume.
storage:
  size: 1Gi
