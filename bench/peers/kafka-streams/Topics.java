import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Fills the input and reads the outputs, for both programs and outside their measurements. {@code Topics BROKER FORMAT
 * load TOPIC FILE} sends the file's sales, and {@code Topics BROKER FORMAT print TOPIC} prints results as CSV.
 */
public final class Topics {
  /**
   * Kafka Streams knows no end of input, and closes a window only on a later record of the same partition. So each
   * partition ends with a sale of this show, whose own results are left out.
   */
  static final String CLOSING_SHOW = "closing";

  public static void main(String[] arguments) throws Exception {
    Format format = Format.of(arguments[1]);
    if (arguments[2].equals("load")) {
      load(arguments[0], format, arguments[3], new File(arguments[4]));
    } else {
      print(arguments[0], format, arguments[3]);
    }
  }

  private static void load(String broker, Format format, String topic, File file) throws Exception {
    Map<String, Object> options = Map.of("bootstrap.servers", broker, "batch.size", 1 << 16, "linger.ms", 100);
    AtomicReference<Exception> firstFailure = new AtomicReference<>();
    Callback noteFailure = (metadata, failure) -> firstFailure.compareAndSet(null, failure);
    try (var producer = new KafkaProducer<>(options, new StringSerializer(), new ByteArraySerializer())) {
      JsonNode sale = null;
      for (Iterator<JsonNode> sales = new ObjectMapper().readerFor(JsonNode.class).readValues(file); sales.hasNext();) {
        sale = sales.next();
        producer.send(new ProducerRecord<>(topic, sale.get("show").asText(), format.writeSale(topic, sale)),
                      noteFailure);
      }
      long later = sale.get("time").asLong() + Duration.ofMinutes(2).toMillis();
      byte[] closing = format.writeSale(topic, ((ObjectNode) sale).put("show", CLOSING_SHOW).put("time", later));
      for (int partition = 0; partition < producer.partitionsFor(topic).size(); partition++) {
        producer.send(new ProducerRecord<>(topic, partition, CLOSING_SHOW, closing), noteFailure);
      }
    }
    if (firstFailure.get() != null) throw firstFailure.get();
  }

  private static void print(String broker, Format format, String topic) throws IOException {
    Map<String, Object> options = Map.of("bootstrap.servers", broker, "isolation.level", "read_committed",
                                         "auto.offset.reset", "earliest", "fetch.max.wait.ms", 10);
    StringBuilder text = new StringBuilder("key,window_start,count,sum,min,max\n");
    try (var consumer = new KafkaConsumer<>(options, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream().map(found -> new TopicPartition(topic, found.partition())).toList();
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        for (ConsumerRecord<byte[], byte[]> message : consumer.poll(Duration.ofMillis(100))) {
          Function<String, String> row = format.readResult(message.value());
          if (row.apply("key").equals(CLOSING_SHOW)) continue;
          text.append(row.apply("key")).append(',').append(row.apply("window_start"));
          for (String field : List.of("count", "sum", "min", "max")) {
            text.append(',').append(new BigDecimal(row.apply(field)).longValueExact());
          }
          text.append('\n');
        }
      }
    }
    System.out.print(text);
  }
}
