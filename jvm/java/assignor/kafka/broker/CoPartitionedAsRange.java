package assignor.kafka.broker;

/**
 * {@link CoPartitioned} under the name {@code range}, to take the place of Kafka's own assignor.
 * It serves clients that can ask only for Kafka's names, as franz-go does.
 */
public final class CoPartitionedAsRange extends Plugin {
    /** Kafka makes the instance, from {@code group.consumer.assignors}. */
    public CoPartitionedAsRange() {
        super("copartitioned", Fallback::byPartitionNumber);
    }

    @Override
    public String name() {
        return "range";
    }
}
