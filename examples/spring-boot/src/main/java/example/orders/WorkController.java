package example.orders;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class WorkController {
  private final Jobs jobs;
  private final Ledger ledger;

  WorkController(Jobs jobs, Ledger ledger) {
    this.jobs = jobs;
    this.ledger = ledger;
  }

  /** Answers after requestMs, and leaves a job of jobMs running behind the response. */
  @GetMapping("/work")
  String work(
      @RequestParam(defaultValue = "0") long id,
      @RequestParam(defaultValue = "0") long requestMs,
      @RequestParam(defaultValue = "0") long jobMs)
      throws InterruptedException {
    Thread.sleep(requestMs);
    jobs.submit(
        () -> {
          Thread.sleep(jobMs);
          ledger.record(id);
          return null;
        });
    return "accepted\n";
  }
}
