import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;

/** A client of a schema registry, which asks each question once. Threads may share it. */
final class Registry {
  private final String url;
  private final ObjectMapper mapper = new ObjectMapper();
  private final Map<Integer, Schema> schemas = new ConcurrentHashMap<>();
  private final Map<String, Integer> idsByTopic = new ConcurrentHashMap<>();

  Registry(String url) {
    this.url = url;
  }

  Schema schema(int id) {
    return schemas.computeIfAbsent(
        id, missing -> new Schema.Parser().parse(ask("/schemas/ids/" + id, null).required("schema").asText()));
  }

  /** Registers the one schema that this process writes to the topic. */
  int id(String topic, Schema schema) {
    return idsByTopic.computeIfAbsent(topic, missing ->
        ask("/subjects/" + topic + "-value/versions", Map.of("schema", schema.toString())).required("id").asInt());
  }

  private JsonNode ask(String path, Object body) {
    try {
      HttpURLConnection connection = (HttpURLConnection) URI.create(url + path).toURL().openConnection();
      if (body != null) {
        connection.setDoOutput(true);
        connection.setRequestProperty("Content-Type", "application/vnd.schemaregistry.v1+json");
        mapper.writeValue(connection.getOutputStream(), body);
      }
      return mapper.readTree(connection.getInputStream());
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
