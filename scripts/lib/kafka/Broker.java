// Formats a broker's storage, starts it and makes its topics, all in one JVM, since each start of one takes seconds.
// scripts/kafka runs it as `Broker FOLDER [NAME=VALUE | TOPIC:PARTITIONS]...`, and removes the folder afterwards.

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.utils.Time;

public final class Broker {
  public static void main(String[] words) {
    try {
      serve(Path.of(words[0]), List.of(words).subList(1, words.length));
    } catch (Throwable failure) {
      System.err.println("scripts/kafka: " + failure);
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  private static void serve(Path folder, List<String> words) throws Exception {
    PrintStream announcement = System.out;
    System.setOut(System.err);
    Properties settings = defaults(folder);
    List<NewTopic> topics = new ArrayList<>();
    for (String word : words) {
      String[] parts = word.split(word.contains("=") ? "=" : ":", 2);
      if (word.contains("=")) {
        settings.put(parts[0], parts[1]);
      } else {
        topics.add(new NewTopic(parts[0], Optional.of(Integer.valueOf(parts[1])), Optional.empty()));
      }
    }

    format(folder, settings);
    KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
    String address = settings.getProperty("advertised.listeners", settings.getProperty("listeners"))
        .split(",")[0].split("://")[1];
    if (!topics.isEmpty()) {
      try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
        admin.createTopics(topics).all().get();
        awaitLeaders(admin, topics);
      }
    }
    announcement.println(address);
    announcement.flush();

    System.in.transferTo(OutputStream.nullOutputStream());
    // Storage that is about to be removed is not worth the seconds of an orderly shutdown.
    if (!Path.of(settings.getProperty("log.dirs")).startsWith(folder)) server.shutdown();
  }

  private static Properties defaults(Path folder) throws IOException {
    Properties settings = new Properties();
    InetAddress loopback = InetAddress.getByName("127.0.0.1");
    try (ServerSocket clients = new ServerSocket(0, 1, loopback);
         ServerSocket controller = new ServerSocket(0, 1, loopback)) {
      settings.put("listeners", "PLAINTEXT://127.0.0.1:%s,CONTROLLER://127.0.0.1:%s"
          .formatted(clients.getLocalPort(), controller.getLocalPort()));
      settings.put("controller.quorum.voters", "1@127.0.0.1:" + controller.getLocalPort());
    }
    settings.put("cluster.id", Uuid.randomUuid().toString());
    settings.put("node.id", "1");
    settings.put("process.roles", "broker,controller");
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("log.dirs", folder.resolve("logs").toString());
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");
    // Kafka's 50 partitions of each, and its pause before a group's first assignment, only slow the first client.
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("transaction.state.log.num.partitions", "1");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("log.cleaner.dedupe.buffer.size", String.valueOf(8 << 20));
    return settings;
  }

  private static void format(Path folder, Properties settings) throws IOException {
    Path file = folder.resolve("server.properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      settings.store(out, null);
    }
    String[] command = {"format", "--ignore-formatted", "--config", file.toString(),
                        "--cluster-id=" + settings.getProperty("cluster.id")};
    if (StorageTool.execute(command, new PrintStream(OutputStream.nullOutputStream())) != 0) {
      throw new IOException("cannot format " + settings.getProperty("log.dirs"));
    }
  }

  // The controller answers before the broker has opened the partitions. Only their leader can tell their offsets.
  private static void awaitLeaders(Admin admin, List<NewTopic> topics) throws Exception {
    Map<TopicPartition, OffsetSpec> partitions = new HashMap<>();
    for (NewTopic topic : topics) {
      for (int number = 0; number < topic.numPartitions(); ++number) {
        partitions.put(new TopicPartition(topic.name(), number), OffsetSpec.latest());
      }
    }
    for (int attempt = 1;; ++attempt) {
      try {
        admin.listOffsets(partitions).all().get();
        return;
      } catch (ExecutionException failure) {
        if (attempt == 600 || !(failure.getCause() instanceof RetriableException)) throw failure;
        Thread.sleep(100);
      }
    }
  }
}
