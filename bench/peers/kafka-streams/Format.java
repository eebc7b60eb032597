import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.function.Function;
import org.apache.kafka.streams.kstream.Window;

/** How the messages of both topics are written. Threads may share one. */
interface Format {
  /** {@code json}, or the URL of the schema registry for Avro. */
  static Format of(String argument) {
    return argument.equals("json") ? new JsonFormat() : new AvroFormat(new Registry(argument));
  }

  /** From a line of {@code weir-loop jsonl}. */
  byte[] writeSale(String topic, JsonNode sale) throws IOException;

  Sale readSale(byte[] message) throws IOException;

  /** With the fields of the results of weir's {@code window} job. */
  byte[] writeResult(String topic, String show, Window window, Totals totals) throws IOException;

  /** A result of either program, as the text of each field by name. Times are in ISO 8601. */
  Function<String, String> readResult(byte[] message) throws IOException;
}
