package redrive.interop;

import java.io.OutputStream;
import java.nio.file.Path;

/** Runs one consumer until standard input closes, so that it cannot outlive the test. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    if (args.length != 5) {
      System.err.println(
          "usage: Main spring|spring-retry|cloud-stream|connect|streams"
              + " <bootstrap> <topic> <service> <brokenFile>");
      System.exit(2);
    }
    // Both exits are explicit because a framework's threads would keep the JVM alive.
    try {
      Settings settings = new Settings(args[1], args[2], args[3], Path.of(args[4]));
      AutoCloseable consumer = start(args[0], settings);
      System.in.transferTo(OutputStream.nullOutputStream());
      consumer.close();
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private static AutoCloseable start(String kind, Settings settings) throws Exception {
    return switch (kind) {
      case "spring" -> SpringListener.start(settings);
      case "spring-retry" -> SpringRetryTopics.start(settings);
      case "cloud-stream" -> CloudStreamFunction.start(settings);
      case "connect" -> ConnectSink.start(settings);
      case "streams" -> StreamsApp.start(settings);
      default -> throw new IllegalArgumentException("unknown kind: " + kind);
    };
  }
}
