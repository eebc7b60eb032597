import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;

/**
 * Each show's totals for each minute, from topic to topic: {@code WindowJob FORMAT INPUT PARTITIONS [OPTION=VALUE]...}.
 * For each output topic named on standard input it runs a new application over the whole input and prints one line of
 * JSON, so that later runs find the code compiled.
 */
public final class WindowJob {
  private record Clocks(long wallNanos, long cpuNanos) {
    /** The CPU time is that of every thread, the collector's and the compiler's included. */
    static Clocks now() {
      return new Clocks(System.nanoTime(),
                        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime());
    }
  }

  private final Format format;
  private final String output;
  private final CountDownLatch unfinishedPartitions;
  private volatile Clocks atFirstRecord;

  private WindowJob(Format format, String output, int partitions) {
    this.format = format;
    this.output = output;
    unfinishedPartitions = new CountDownLatch(partitions);
  }

  public static void main(String[] arguments) throws Exception {
    Format format = Format.of(arguments[0]);
    Properties options = new Properties();
    for (int index = 3; index < arguments.length; index++) {
      String[] option = arguments[index].split("=", 2);
      options.put(option[0], option[1]);
    }
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String output = requests.readLine(); output != null; output = requests.readLine()) {
      options.put("application.id", output);
      String costs = new WindowJob(format, output, Integer.parseInt(arguments[2])).run(arguments[1], options);
      // So that no run pays for the garbage of the one before.
      System.gc();
      System.out.println(costs);
    }
  }

  private String run(String input, Properties options) throws InterruptedException {
    // Closing commits what the last records brought about.
    try (KafkaStreams streams = new KafkaStreams(topology(input), options)) {
      streams.setUncaughtExceptionHandler(failure -> {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
        return null;
      });
      streams.start();
      unfinishedPartitions.await();
    }
    Clocks end = Clocks.now();
    double seconds = (end.wallNanos - atFirstRecord.wallNanos) / 1e9;
    double cpuSeconds = (end.cpuNanos - atFirstRecord.cpuNanos) / 1e9;
    return String.format(Locale.ROOT, "{\"seconds\":%f,\"cpu_seconds\":%f}", seconds, cpuSeconds);
  }

  private Topology topology(String input) {
    Serde<Sale> sales = Serdes.serdeFrom(
        (topic, sale) -> {
          throw new UnsupportedOperationException("the input is keyed by show, so no sale is written again");
        },
        (topic, message) -> read(message));
    StreamsBuilder builder = new StreamsBuilder();
    builder
        .stream(input, Consumed.with(Serdes.String(), sales)
            .withTimestampExtractor((message, partitionTime) -> ((Sale) message.value()).time))
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), Duration.ofSeconds(5)))
        .aggregate(() -> Totals.NONE, this::add, Materialized.with(Serdes.String(), Totals.SERDE))
        .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()))
        .toStream()
        .map((windowed, totals) -> KeyValue.pair(windowed.key(), write(windowed, totals)))
        .to(output, Produced.with(Serdes.String(), Serdes.ByteArray()));
    return builder.build();
  }

  private Sale read(byte[] message) {
    if (atFirstRecord == null) atFirstRecord = Clocks.now();
    try {
      return format.readSale(message);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private Totals add(String show, Sale sale, Totals totals) {
    if (show.equals(Topics.CLOSING_SHOW)) unfinishedPartitions.countDown();
    return totals.with(sale.amount);
  }

  private byte[] write(Windowed<String> windowed, Totals totals) {
    try {
      return format.writeResult(output, windowed.key(), windowed.window(), totals);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
