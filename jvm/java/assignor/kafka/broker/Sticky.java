package assignor.kafka.broker;

/**
 * The broker-side assignor named {@code sticky}. It gives the best balance, then the most
 * partitions in their member's rack, and then the fewest moves.
 */
public final class Sticky extends Plugin {
    /** Kafka makes the instance, from {@code group.consumer.assignors}. */
    public Sticky() {
        super("sticky", Fallback::evenly);
    }
}
