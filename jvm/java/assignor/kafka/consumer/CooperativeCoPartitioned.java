package assignor.kafka.consumer;

/**
 * The classic protocol's {@code cooperative-copartitioned}. Topics with the same subscribers and
 * partition count are a set, and partition n of all topics in a set has one owner. Otherwise it
 * decides as {@link CooperativeSticky} does.
 */
public final class CooperativeCoPartitioned extends ClassicAssignor {
    /** Kafka makes the instance, from {@code partition.assignment.strategy}. */
    public CooperativeCoPartitioned() {
        super("cooperative-copartitioned");
    }
}
