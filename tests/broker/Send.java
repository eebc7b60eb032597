// Sends messages with Kafka's own client. Each line of standard input is a codec, a topic, a key and a value.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

public final class Send {
  public static void main(String[] words) throws Exception {
    List<String[]> lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
        .lines().map(line -> line.split("\t")).toList();
    for (String codec : lines.stream().map(line -> line[0]).distinct().toList()) {
      Map<String, Object> settings = Map.of("bootstrap.servers", words[0], "compression.type", codec);
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        List<Future<?>> sent = new ArrayList<>();
        for (String[] line : lines) {
          if (line[0].equals(codec)) sent.add(producer.send(new ProducerRecord<>(line[1], line[2], line[3])));
        }
        for (Future<?> outcome : sent) outcome.get();
      }
    }
  }
}
