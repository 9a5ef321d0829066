package assignor.kafka.consumer;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/**
 * Joins one consumer's interceptor to its assignor.
 *
 * <p>Kafka tells neither of the other, and several consumers in a process may have the same
 * settings. But a consumer's constructor configures its interceptors and then its assignors, so the
 * one leaves the link on that thread for the other to take.
 */
final class Link {
    private static final ThreadLocal<Link> OFFERED = new ThreadLocal<>();

    private final List<Object> consumer;
    private Runnable onClose = () -> {};

    private Link(List<Object> consumer) {
        this.consumer = consumer;
    }

    static Link offer(Map<String, ?> settings) {
        Link link = new Link(identity(settings));
        OFFERED.set(link);
        return link;
    }

    /** Connects to the interceptor of the consumer with these settings, if it has one. */
    static void take(Map<String, ?> settings, Runnable onClose) {
        Link link = OFFERED.get();
        OFFERED.remove();
        if (link != null && link.consumer.equals(identity(settings))) {
            link.onClose = onClose;
        }
    }

    void close() {
        onClose.run();
    }

    /** Tells a link from one that was left by an earlier consumer, which had no use for it. */
    private static List<Object> identity(Map<String, ?> settings) {
        return Arrays.asList(
            settings.get(ConsumerConfig.GROUP_ID_CONFIG),
            settings.get(ConsumerConfig.CLIENT_ID_CONFIG),
            settings.get(ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG));
    }
}
