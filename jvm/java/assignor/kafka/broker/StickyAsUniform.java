package assignor.kafka.broker;

/**
 * {@link Sticky} under the name {@code uniform}, to take the place of Kafka's own assignor. It
 * serves clients that can ask only for Kafka's names, as franz-go does.
 */
public final class StickyAsUniform extends Plugin {
    /** Kafka makes the instance, from {@code group.consumer.assignors}. */
    public StickyAsUniform() {
        super("sticky", Fallback::evenly);
    }

    @Override
    public String name() {
        return "uniform";
    }
}
