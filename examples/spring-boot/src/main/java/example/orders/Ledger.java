package example.orders;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** A line for each finished job. It stands in for a connection pool: Spring closes it, and a later write fails. */
@Component
class Ledger implements AutoCloseable {
  private final Writer file;

  Ledger(@Value("${orders.ledger}") String path) throws IOException {
    file = Files.newBufferedWriter(Path.of(path), CREATE, APPEND);
  }

  synchronized void record(long orderId) throws IOException {
    file.write(orderId + "\n");
    file.flush();
  }

  @Override
  public synchronized void close() throws IOException {
    file.close();
  }
}
