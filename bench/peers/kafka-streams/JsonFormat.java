import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.function.Function;
import org.apache.kafka.streams.kstream.Window;

/** Plain JSON, through Jackson. */
final class JsonFormat implements Format {
  private final ObjectMapper mapper = new ObjectMapper();
  private final ObjectReader sales = mapper.readerFor(Sale.class);

  @Override
  public byte[] writeSale(String topic, JsonNode sale) throws IOException {
    return mapper.writeValueAsBytes(sale);
  }

  @Override
  public Sale readSale(byte[] message) throws IOException {
    return sales.readValue(message);
  }

  @Override
  public byte[] writeResult(String topic, String show, Window window, Totals totals) throws IOException {
    ByteArrayOutputStream message = new ByteArrayOutputStream(256);
    try (JsonGenerator row = mapper.createGenerator(message)) {
      row.writeStartObject();
      row.writeStringField("key", show);
      row.writeStringField("window_start", window.startTime().toString());
      row.writeStringField("window_end", window.endTime().toString());
      row.writeNumberField("count", totals.count());
      row.writeNumberField("sum", totals.sum());
      row.writeNumberField("min", totals.min());
      row.writeNumberField("max", totals.max());
      row.writeStringField("change", "result");
      row.writeEndObject();
    }
    return message.toByteArray();
  }

  @Override
  public Function<String, String> readResult(byte[] message) throws IOException {
    JsonNode row = mapper.reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).readTree(message);
    return field -> row.required(field).asText();
  }
}
