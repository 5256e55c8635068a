workloads:
  api:
    preset: http
    service: api
    port: 8080
    drainable: true # the control port is 9901
    deadline: 10m
