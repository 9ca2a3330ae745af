package redrive.interop;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.MapPropertySource;
import org.springframework.kafka.annotation.BackOff;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Spring Kafka's retry topics: twice through {@code <topic>-retry}, then {@code <topic>-dlt}. */
@EnableKafka
final class SpringRetryTopics {
  private final Settings settings;

  SpringRetryTopics(Settings settings) {
    this.settings = settings;
  }

  static AutoCloseable start(Settings settings) {
    var context = new AnnotationConfigApplicationContext();
    Map<String, Object> names =
        Map.of("interop.topic", settings.topic(), "interop.group", settings.service());
    context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("interop", names));
    context.registerBean(Settings.class, () -> settings);
    context.register(SpringRetryTopics.class, Listener.class);
    context.refresh();
    return context;
  }

  @Bean
  ConcurrentKafkaListenerContainerFactory<byte[], byte[]> kafkaListenerContainerFactory() {
    var factory = new ConcurrentKafkaListenerContainerFactory<byte[], byte[]>();
    factory.setConsumerFactory(SpringListener.consumers(settings));
    // A delayed retry resumes only between polls, which are five seconds apart by default.
    factory.getContainerProperties().setPollTimeout(100);
    return factory;
  }

  @Bean
  KafkaTemplate<byte[], byte[]> kafkaTemplate() {
    return SpringListener.template(settings);
  }

  // Creates the retry topic.
  @Bean
  KafkaAdmin kafkaAdmin() {
    return new KafkaAdmin(Map.of("bootstrap.servers", settings.bootstrap()));
  }

  @Bean
  ThreadPoolTaskScheduler taskScheduler() {
    return new ThreadPoolTaskScheduler();
  }

  static final class Listener {
    private final Billing billing;

    Listener(Settings settings) {
      billing = new Billing(settings.brokenFile());
    }

    @RetryableTopic(attempts = "3", backOff = @BackOff(delay = 100))
    @KafkaListener(topics = "${interop.topic}", groupId = "${interop.group}")
    public void listen(ConsumerRecord<byte[], byte[]> record) {
      billing.charge(record);
    }
  }
}
