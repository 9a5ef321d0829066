package assignor.kafka.consumer;

import java.time.Duration;
import java.util.Collection;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Makes a consumer's group rebalance.
 *
 * <p>Kafka gives an assignor no way to reach its consumer, and so no way to ask for a rebalance.
 * Instead a second consumer, with the same settings and no topics, joins the group and leaves at
 * once. Its join starts the round that revokes, and its leave falls in with the round that grants.
 */
final class Visitor implements ConsumerRebalanceListener {
    private static final Pattern NO_TOPIC = Pattern.compile("(?!)");
    /** By then the rebalance has begun, however long the other members take to join it. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    /** Leaving starts a round, and a member that has not fetched its assignment by then misses it. */
    private static final long LINGER_MILLIS = 500;

    private boolean roundEnded;

    private Visitor() {}

    /** Returns when the visitor has left again. */
    static void startRebalance(Settings settings, BooleanSupplier isStopped) throws InterruptedException {
        long end = System.nanoTime() + PATIENCE.toNanos();
        var bytes = new ByteArrayDeserializer();
        try (var consumer = new KafkaConsumer<>(settings.forVisitor(), bytes, bytes)) {
            var visitor = new Visitor();
            consumer.subscribe(NO_TOPIC, visitor);
            while (!visitor.roundEnded && !isStopped.getAsBoolean() && System.nanoTime() - end < 0) {
                consumer.poll(Duration.ofMillis(50));
            }
            Thread.sleep(LINGER_MILLIS);
        } catch (RuntimeException error) {
            Leader.LOG.warn("Could not start a rebalance of group {}. The partitions stay where they are.",
                settings.groupId(), error);
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        roundEnded = true;
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
}
