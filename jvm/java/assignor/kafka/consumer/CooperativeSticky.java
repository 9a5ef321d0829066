package assignor.kafka.consumer;

/**
 * The classic protocol's {@code cooperative-sticky}, with the best balance, then the most
 * partitions in their member's rack, and then the fewest moves. It has the name and the user data
 * of Kafka's own class, so the two can share a group.
 */
public final class CooperativeSticky extends ClassicAssignor {
    /** Kafka makes the instance, from {@code partition.assignment.strategy}. */
    public CooperativeSticky() {
        super("cooperative-sticky");
    }
}
