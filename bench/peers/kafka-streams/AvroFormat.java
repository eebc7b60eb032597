import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.streams.kstream.Window;

/** Avro in Confluent's framing: a zero, the schema's id in four bytes, and the record. */
final class AvroFormat implements Format {
  private static final int FRAME_BYTES = 5;
  private static final Schema TIME = LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG));
  private static final Schema SALE = SchemaBuilder.record("Sale").fields().name("time").type(TIME).noDefault()
      .requiredString("show").requiredString("city").requiredString("fan").requiredInt("tickets")
      .requiredLong("amount").endRecord();
  /** A reader of this schema skips the other fields. */
  private static final Schema SALE_AS_READ = SchemaBuilder.record("Sale").fields().name("time").type(TIME).noDefault()
      .requiredLong("amount").endRecord();
  private static final Schema RESULT = SchemaBuilder.record("Result").fields().requiredString("key")
      .name("window_start").type(TIME).noDefault().name("window_end").type(TIME).noDefault().requiredLong("count")
      .requiredLong("sum").requiredLong("min").requiredLong("max").requiredString("change").endRecord();

  private final Registry registry;
  private final ThreadLocal<SaleReader> saleReaders = ThreadLocal.withInitial(SaleReader::new);
  private final GenericData logicalTypes = new GenericData();

  AvroFormat(Registry registry) {
    this.registry = registry;
    logicalTypes.addLogicalTypeConversion(new Conversions.DecimalConversion());
    logicalTypes.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
    logicalTypes.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
    logicalTypes.setFastReaderEnabled(false);
  }

  /** One thread's readers, decoder and record, all used again for each message. */
  private final class SaleReader {
    private final Map<Integer, DatumReader<GenericRecord>> readers = new HashMap<>();
    private final GenericData data = new GenericData().setFastReaderEnabled(true);
    private BinaryDecoder decoder;
    private GenericRecord record;

    Sale read(byte[] message) throws IOException {
      DatumReader<GenericRecord> reader = readers.computeIfAbsent(
          schemaId(message), id -> new GenericDatumReader<>(registry.schema(id), SALE_AS_READ, data));
      decoder = body(message, decoder);
      record = reader.read(record, decoder);
      Sale sale = new Sale();
      sale.time = (Long) record.get(0);
      sale.amount = (Long) record.get(1);
      return sale;
    }
  }

  @Override
  public byte[] writeSale(String topic, JsonNode sale) throws IOException {
    return write(topic, SALE, sale.get("time").asLong(), sale.get("show").asText(), sale.get("city").asText(),
                 sale.get("fan").asText(), sale.get("tickets").asInt(), sale.get("amount").asLong());
  }

  @Override
  public Sale readSale(byte[] message) throws IOException {
    return saleReaders.get().read(message);
  }

  @Override
  public byte[] writeResult(String topic, String show, Window window, Totals totals) throws IOException {
    return write(topic, RESULT, show, window.start(), window.end(), totals.count(), totals.sum(), totals.min(),
                 totals.max(), "result");
  }

  @Override
  public Function<String, String> readResult(byte[] message) throws IOException {
    Schema schema = registry.schema(schemaId(message));
    GenericRecord row =
        new GenericDatumReader<GenericRecord>(schema, schema, logicalTypes).read(null, body(message, null));
    return field -> String.valueOf(row.get(field));
  }

  private byte[] write(String topic, Schema schema, Object... values) throws IOException {
    GenericRecord record = new GenericData.Record(schema);
    for (int index = 0; index < values.length; index++) record.put(index, values[index]);
    ByteArrayOutputStream message = new ByteArrayOutputStream(64);
    message.write(ByteBuffer.allocate(FRAME_BYTES).putInt(1, registry.id(topic, schema)).array());
    new GenericDatumWriter<>(schema).write(record, EncoderFactory.get().directBinaryEncoder(message, null));
    return message.toByteArray();
  }

  private static int schemaId(byte[] message) throws IOException {
    if (message.length < FRAME_BYTES || message[0] != 0) throw new IOException("a message has no schema's id");
    return ByteBuffer.wrap(message).getInt(1);
  }

  private static BinaryDecoder body(byte[] message, BinaryDecoder reused) {
    return DecoderFactory.get().binaryDecoder(message, FRAME_BYTES, message.length - FRAME_BYTES, reused);
  }
}
