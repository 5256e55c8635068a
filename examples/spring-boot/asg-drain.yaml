# yaml-language-server: $schema=../../asg-drain.schema.json
# Build with `mvn package`, copy target/orders.jar to /opt/orders/, and install orders.service.
workloads:
  orders:
    preset: spring-boot
    service: orders
    port: 8080
    # An unmodified app needs no more. These use DrainEndpoint, so that background jobs are counted too.
    markDraining: { post: /actuator/drain/unready, port: 8081 }
    stopAdmission: { post: /actuator/drain/close, port: 8081 }
    activeWork: { get: /actuator/drain, port: 8081, field: active }
    stop: { timeout: 60s }
