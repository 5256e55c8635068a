package example.orders;

import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * Runs work behind the response. At shutdown, running and queued jobs finish after the last request and before any
 * bean is closed, so they still have their pools.
 */
@Component
class Jobs implements SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(Jobs.class);
  private static final int THREADS = 16;

  private final ActiveWork work;
  private volatile Runnable onDrained = () -> {};
  private final ThreadPoolExecutor executor =
      new ThreadPoolExecutor(THREADS, THREADS, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>()) {
        @Override
        protected void terminated() {
          onDrained.run();
        }
      };

  Jobs(ActiveWork work) {
    this.work = work;
  }

  void submit(Callable<?> job) {
    work.add();
    executor.execute(
        () -> {
          try {
            job.call();
          } catch (Exception error) {
            log.error("A job failed", error);
          } finally {
            work.finish();
          }
        });
  }

  /** Higher phases stop first, and the web server's is near the highest. */
  @Override
  public int getPhase() {
    return 0;
  }

  /** Spring waits for the callback, up to spring.lifecycle.timeout-per-shutdown-phase. */
  @Override
  public void stop(Runnable callback) {
    onDrained = callback;
    stop();
  }

  @Override
  public void stop() {
    executor.shutdown();
  }

  @Override
  public void start() {}

  @Override
  public boolean isRunning() {
    return !executor.isShutdown();
  }
}
