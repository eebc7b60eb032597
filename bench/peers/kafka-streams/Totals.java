import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** What a window keeps for one show. */
record Totals(long count, long sum, long min, long max) {
  static final Totals NONE = new Totals(0, 0, Long.MAX_VALUE, Long.MIN_VALUE);
  /** A store reads and writes these for every record, so they are plain bytes whatever the topics' format. */
  static final Serde<Totals> SERDE = Serdes.serdeFrom(
      (topic, totals) -> totals == null ? null : totals.toBytes(),
      (topic, bytes) -> bytes == null ? null : from(ByteBuffer.wrap(bytes)));

  Totals with(long amount) {
    return new Totals(count + 1, sum + amount, Math.min(min, amount), Math.max(max, amount));
  }

  private byte[] toBytes() {
    return ByteBuffer.allocate(4 * Long.BYTES).putLong(count).putLong(sum).putLong(min).putLong(max).array();
  }

  private static Totals from(ByteBuffer bytes) {
    return new Totals(bytes.getLong(), bytes.getLong(), bytes.getLong(), bytes.getLong());
  }
}
