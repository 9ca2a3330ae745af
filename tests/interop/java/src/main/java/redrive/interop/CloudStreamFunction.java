package redrive.interop;

import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.cloud.stream.config.ListenerContainerCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.messaging.Message;

/** Spring Cloud Stream, with one attempt; writes to {@code error.<topic>.<service>}. */
@EnableAutoConfiguration
final class CloudStreamFunction {
  // A Message holds its headers in a map. The record behind it still has their order and repeats.
  private final ThreadLocal<ConsumerRecord<byte[], byte[]>> current = new ThreadLocal<>();

  static AutoCloseable start(Settings settings) {
    // Boot and its validator would otherwise ignore the slf4j-simple settings.
    System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
    System.setProperty("org.jboss.logging.provider", "slf4j");
    String binding = "spring.cloud.stream.bindings.charge-in-0.";
    return new SpringApplicationBuilder(CloudStreamFunction.class)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .initializers(context -> context.getBeanFactory().registerSingleton("settings", settings))
        .properties(
            Map.ofEntries(
                Map.entry("spring.cloud.function.definition", "charge"),
                Map.entry("spring.kafka.bootstrap-servers", settings.bootstrap()),
                Map.entry(binding + "destination", settings.topic()),
                Map.entry(binding + "group", settings.service()),
                Map.entry(binding + "consumer.max-attempts", 1),
                Map.entry("spring.cloud.stream.kafka.default.consumer.enable-dlq", true)))
        .run();
  }

  @Bean
  ListenerContainerCustomizer<AbstractMessageListenerContainer<byte[], byte[]>> rememberRecord() {
    return (container, destination, group) ->
        container.setRecordInterceptor(
            (record, consumer) -> {
              current.set(record);
              return record;
            });
  }

  @Bean
  Consumer<Message<byte[]>> charge(Settings settings) {
    var billing = new Billing(settings.brokenFile());
    return message -> billing.charge(current.get());
  }
}
