import com.fasterxml.jackson.annotation.JsonIgnoreProperties;

/** The fields of a message that the job reads. The show is the message's key. */
@JsonIgnoreProperties(ignoreUnknown = true)
public final class Sale {
  public long time;
  public long amount;
}
