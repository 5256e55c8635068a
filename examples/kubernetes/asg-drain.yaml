# yaml-language-server: $schema=../../asg-drain.schema.json
workloads:
  nodes:
    preset: eks
    cluster: shop
    maxConcurrent: 3
    # Longer than the grace period in orders.yaml, so that a pod which is evicted at the last moment gets all of it.
    stop: { timeout: 70s }
    launch: {}
