package example.orders;

import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** /actuator/drain, on the management port. Every call is safe to repeat. */
@Component
@Endpoint(id = "drain")
public class DrainEndpoint {
  public enum Step {
    /** Fails readiness, and goes on serving what the load balancer still sends. */
    UNREADY,
    /** Also refuses new requests. */
    CLOSE
  }

  private final ActiveWork work;
  private final ApplicationEventPublisher events;

  DrainEndpoint(ActiveWork work, ApplicationEventPublisher events) {
    this.work = work;
    this.events = events;
  }

  @ReadOperation
  public ActiveWork.Status status() {
    return work.status();
  }

  @WriteOperation
  public ActiveWork.Status take(@Selector Step step) {
    AvailabilityChangeEvent.publish(events, this, ReadinessState.REFUSING_TRAFFIC);
    if (step == Step.CLOSE) work.closeIntake();
    return work.status();
  }
}
