import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** Fails in several ways, and prints each failure as a line of JSON. */
public final class Shop {
  record Order(int number, UUID id, String word, String customer) {}

  interface Step {
    void run(Order order) throws Exception;
  }

  static final class ListenerExecutionFailedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ListenerExecutionFailedException(Throwable cause) {
      super("Listener failed", cause);
    }
  }

  static void greet(Order order) {
    order.customer().length();
  }

  static void label(Order order) {
    order.customer().length();
  }

  static void connect(Order order) throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    int port;
    try (ServerSocket server = new ServerSocket(0, 1, loopback)) {
      port = server.getLocalPort();
    }
    new Socket(loopback, port).close();
  }

  static void charge(Order order, int status) throws IOException {
    throw new IOException("Server returned HTTP response code: " + status + " for URL: https://pay.example/orders/" + order.id());
  }

  static void save(Order order, String state) {
    try {
      throw new SQLException("insert of order " + order.number() + " failed, SQLSTATE " + state, state);
    } catch (SQLException e) {
      throw new IllegalStateException("could not save; nested exception is " + e, e);
    }
  }

  static void reserve(Order order) throws TimeoutException {
    Date since = new Date(order.number() * 1_000_000_000L);
    throw new TimeoutException("no stock for " + order.word() + "@example.com since " + since);
  }

  static final Map<String, Step> CAUSES = Map.ofEntries(
      Map.entry("null in greet", Shop::greet),
      Map.entry("null in label", Shop::label),
      Map.entry("refused", Shop::connect),
      Map.entry("timeout", Shop::reserve),
      Map.entry("404", order -> charge(order, 404)),
      Map.entry("503", order -> charge(order, 503)),
      Map.entry("duplicate", order -> save(order, "23505")),
      Map.entry("deadlock", order -> save(order, "40P01")),
      Map.entry("number", order -> Integer.parseInt(order.word())),
      Map.entry("date", order -> LocalDate.parse(order.word())),
      Map.entry("index", order -> List.of(1, 2, 3).get(order.number())),
      Map.entry("file", order -> Files.readString(Path.of("invoices", order.id() + ".pdf"))));

  static void listen(Step step, Order order) {
    try {
      step.run(order);
    } catch (Exception e) {
      throw new ListenerExecutionFailedException(e);
    }
  }

  /** Each round has other wrappers. */
  static void deliver(Step step, Order order, int round) throws Exception {
    Runnable listener = () -> listen(step, order);
    switch (round % 3) {
      case 0 -> listener.run();
      case 1 -> CompletableFuture.runAsync(listener).join();
      default -> {
        FutureTask<Void> task = new FutureTask<>(listener, null);
        task.run();
        task.get();
      }
    }
  }

  static String quote(String text) {
    StringBuilder json = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      json.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : c);
    }
    return json.append('"').toString();
  }

  public static void main(String[] words) {
    CAUSES.forEach((cause, step) -> {
      for (int round = 0; round < words.length; round++) {
        try {
          deliver(step, new Order(17 + 431 * round, UUID.randomUUID(), words[round], null), round);
        } catch (Exception e) {
          StringWriter stack = new StringWriter();
          e.printStackTrace(new PrintWriter(stack));
          System.out.printf("{\"cause\":%s,\"type\":%s,\"message\":%s,\"stack\":%s}%n",
              quote(cause), quote(e.getClass().getName()), quote(e.getMessage()), quote(stack.toString()));
        }
      }
    });
  }
}
