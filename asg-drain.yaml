# yaml-language-server: $schema=./asg-drain.schema.json

# Tag an Auto Scaling group asg-drain:workload=api to give it this workload.
workloads:
  api:
    preset: http
    service: api # the systemd unit
    deadline: 10m
    defaultResult: continue
    # An app with drain endpoints can also have its background work waited for:
    # port: 8080
    # stopAdmission: { post: /internal/drain }
    # activeWork: { get: /internal/active-requests }
