/** Has no work, and so exits with 143 as soon as it gets SIGTERM. */
public class Idle {
  public static void main(String[] arguments) throws Exception {
    new java.io.File("/run/worker.ready").createNewFile();
    Thread.sleep(Long.MAX_VALUE);
  }
}
