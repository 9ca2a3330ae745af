package redrive.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.LogAndContinueProcessingExceptionHandler;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.springframework.util.FileSystemUtils;

/** A Kafka Streams topology that continues after a failure; writes to {@code <topic>-dlq}. */
final class StreamsApp {
  private StreamsApp() {}

  static AutoCloseable start(Settings settings) throws IOException {
    Path state = Files.createTempDirectory("redrive-streams");
    var config = new Properties();
    config.put("bootstrap.servers", settings.bootstrap());
    config.put("application.id", settings.service());
    config.put("state.dir", state.toString());
    config.put("commit.interval.ms", "500");
    config.put("errors.dead.letter.queue.topic.name", settings.topic() + "-dlq");
    config.put("processing.exception.handler", LogAndContinueProcessingExceptionHandler.class);

    var builder = new StreamsBuilder();
    builder.stream(settings.topic(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .process(() -> new Charge(new Billing(settings.brokenFile())));
    var streams = new KafkaStreams(builder.build(), config);
    streams.start();

    return () -> {
      // Streams stays in its group by default, and a restart would wait for that session to expire.
      streams.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
      FileSystemUtils.deleteRecursively(state);
    };
  }

  private static final class Charge extends ContextualProcessor<byte[], byte[], Void, Void> {
    private final Billing billing;

    Charge(Billing billing) {
      this.billing = billing;
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
      RecordMetadata source = context().recordMetadata().orElseThrow();
      billing.charge(
          source.topic(),
          source.partition(),
          source.offset(),
          record.key(),
          record.value(),
          record.headers());
    }
  }
}
