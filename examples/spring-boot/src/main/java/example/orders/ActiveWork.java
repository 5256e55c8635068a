package example.orders;

import org.springframework.stereotype.Component;

/** Counts requests and jobs under one lock, so that a zero is final once intake has closed. */
@Component
class ActiveWork {
  record Status(boolean admitting, int active) {}

  private boolean admitting = true;
  private int active;

  /** Counts a new request, unless intake has closed. */
  synchronized boolean admit() {
    if (admitting) active++;
    return admitting;
  }

  /** Counts work that an admitted request starts, which is never refused. */
  synchronized void add() {
    active++;
  }

  synchronized void finish() {
    active--;
  }

  synchronized void closeIntake() {
    admitting = false;
  }

  synchronized Status status() {
    return new Status(admitting, active);
  }
}
