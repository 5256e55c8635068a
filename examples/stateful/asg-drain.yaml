# Tag both the group and its volume with asg-drain:workload=store.
workloads:
  store:
    preset: stateful
    service: store
    port: 8080
    drainable: true # the control port is 9901
    deadline: 10m
    volume: { mount: /var/lib/store }
    launch:
      ready: { get: /readyz }
