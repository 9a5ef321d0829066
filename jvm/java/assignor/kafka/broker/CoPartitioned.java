package assignor.kafka.broker;

/**
 * The broker-side assignor named {@code copartitioned}. Topics with the same subscribers and
 * partition count are a set, and partition n of all topics in a set has one owner. Otherwise it
 * decides as {@link Sticky} does.
 */
public final class CoPartitioned extends Plugin {
    /** Kafka makes the instance, from {@code group.consumer.assignors}. */
    public CoPartitioned() {
        super("copartitioned", Fallback::byPartitionNumber);
    }
}
