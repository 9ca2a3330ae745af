package redrive.interop;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/** The user code behind every framework: reports each record, then fails while it is broken. */
record Billing(Path brokenFile) {
  void charge(ConsumerRecord<byte[], byte[]> r) {
    charge(r.topic(), r.partition(), r.offset(), r.key(), r.value(), r.headers());
  }

  void charge(String topic, int partition, long offset, byte[] key, byte[] value, Headers headers) {
    boolean failed = Files.exists(brokenFile);

    // Jackson writes a byte[] as base64 and keeps null distinct from empty.
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("topic", topic).put("partition", partition).put("offset", offset);
    json.put("key", key).put("value", value);
    ArrayNode list = json.putArray("headers");
    for (Header header : headers) {
      list.addObject().put("name", header.key()).put("value", header.value());
    }
    json.put("failed", failed);

    // Bytes, because Java 17 would encode a header name in the locale's charset.
    System.out.writeBytes(("RECEIVED " + json + "\n").getBytes(StandardCharsets.UTF_8));
    System.out.flush();

    if (failed) {
      throw new IllegalStateException(
          "charge failed", new SocketTimeoutException("Timeout order " + offset));
    }
  }
}
