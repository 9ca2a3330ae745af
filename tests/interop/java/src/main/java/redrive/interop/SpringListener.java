package redrive.interop;

import java.util.Map;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.util.backoff.FixedBackOff;

/** Spring Kafka's DeadLetterPublishingRecoverer, without retries; writes to {@code <topic>-dlt}. */
final class SpringListener {
  private SpringListener() {}

  static AutoCloseable start(Settings settings) {
    MessageListener<byte[], byte[]> listener = new Billing(settings.brokenFile())::charge;
    var properties = new ContainerProperties(settings.topic());
    properties.setMessageListener(listener);

    var container = new KafkaMessageListenerContainer<>(consumers(settings), properties);
    var recoverer = new DeadLetterPublishingRecoverer(template(settings));
    container.setCommonErrorHandler(new DefaultErrorHandler(recoverer, new FixedBackOff(0, 0)));
    container.start();
    return container::stop;
  }

  static ConsumerFactory<byte[], byte[]> consumers(Settings settings) {
    return new DefaultKafkaConsumerFactory<>(
        Map.of(
            "bootstrap.servers", settings.bootstrap(),
            "group.id", settings.service(),
            "auto.offset.reset", "earliest",
            "key.deserializer", ByteArrayDeserializer.class,
            "value.deserializer", ByteArrayDeserializer.class));
  }

  static KafkaTemplate<byte[], byte[]> template(Settings settings) {
    return new KafkaTemplate<>(
        new DefaultKafkaProducerFactory<>(
            Map.of(
                "bootstrap.servers", settings.bootstrap(),
                "key.serializer", ByteArraySerializer.class,
                "value.serializer", ByteArraySerializer.class)));
  }
}
