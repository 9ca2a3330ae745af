package redrive.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.cli.ConnectStandalone;
import org.apache.kafka.connect.converters.ByteArrayConverter;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.util.FutureCallback;
import org.springframework.util.FileSystemUtils;

/** A sink on a standalone Kafka Connect worker; writes to {@code <topic>-dlq}. */
public final class ConnectSink {
  private static final String BROKEN_FILE = "broken.file";
  private static final String VERSION = "1";

  private ConnectSink() {}

  static AutoCloseable start(Settings settings) throws Exception {
    Path state = Files.createTempDirectory("redrive-connect");
    var worker = new ConnectStandalone().startConnect(workerConfig(settings, state));

    var created = new FutureCallback<Void>();
    worker
        .herder()
        .putConnectorConfig(
            settings.service(),
            connectorConfig(settings),
            false,
            (error, info) -> created.onCompletion(error, null));
    created.get(1, TimeUnit.MINUTES);

    return () -> {
      worker.stop();
      FileSystemUtils.deleteRecursively(state);
    };
  }

  private static Map<String, String> workerConfig(Settings settings, Path state) {
    String converter = ByteArrayConverter.class.getName();
    var config = new HashMap<String, String>();
    config.put("bootstrap.servers", settings.bootstrap());
    config.put("listeners", "http://127.0.0.1:0");
    config.put("key.converter", converter);
    config.put("value.converter", converter);
    config.put("header.converter", converter);
    config.put("offset.storage.file.filename", state.resolve("offsets").toString());
    config.put("offset.flush.interval.ms", "500");
    // The default scans every class of every jar.
    config.put("plugin.discovery", "service_load");
    return config;
  }

  private static Map<String, String> connectorConfig(Settings settings) {
    return Map.ofEntries(
        Map.entry("name", settings.service()),
        Map.entry("connector.class", Connector.class.getName()),
        Map.entry("topics", settings.topic()),
        Map.entry("errors.tolerance", "all"),
        Map.entry("errors.deadletterqueue.topic.name", settings.topic() + "-dlq"),
        Map.entry("errors.deadletterqueue.topic.replication.factor", "1"),
        Map.entry("errors.deadletterqueue.context.headers.enable", "true"),
        Map.entry(BROKEN_FILE, settings.brokenFile().toString()));
  }

  public static final class Connector extends SinkConnector {
    private Map<String, String> config;

    @Override
    public String version() {
      return VERSION;
    }

    @Override
    public ConfigDef config() {
      return new ConfigDef()
          .define(
              BROKEN_FILE,
              ConfigDef.Type.STRING,
              ConfigDef.Importance.HIGH,
              "Every record fails while this file exists.");
    }

    @Override
    public void start(Map<String, String> config) {
      this.config = config;
    }

    @Override
    public Class<Task> taskClass() {
      return Task.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
      return Collections.nCopies(maxTasks, config);
    }

    @Override
    public void stop() {}
  }

  public static final class Task extends SinkTask {
    private Billing billing;

    @Override
    public String version() {
      return VERSION;
    }

    @Override
    public void start(Map<String, String> config) {
      billing = new Billing(Path.of(config.get(BROKEN_FILE)));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      for (SinkRecord record : records) {
        var headers = new RecordHeaders();
        record.headers().forEach(header -> headers.add(header.key(), (byte[]) header.value()));
        try {
          billing.charge(
              record.topic(),
              record.kafkaPartition(),
              record.kafkaOffset(),
              (byte[]) record.key(),
              (byte[]) record.value(),
              headers);
        } catch (IllegalStateException e) {
          // Thrown from put, it would kill the task and never reach the dead-letter topic.
          context.errantRecordReporter().report(record, e);
        }
      }
    }

    @Override
    public void stop() {}
  }
}
