workloads:
  worker:
    preset: queue-worker
    service: worker
    port: 9901 # the control port
    deadline: 15m

  # The same worker, for a group whose jobs take hours. SQS keeps a message invisible for 12 h at most.
  batch:
    preset: batch
    service: worker
    port: 9901
    deadline: 4h
    stallLimit: 10m
