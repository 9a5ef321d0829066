package assignor.kafka.consumer;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a consumer's group rebalance.
 *
 * <p>Kafka gives an assignor no way to reach its consumer, and so no way to ask for a rebalance.
 * Instead a second consumer, with the same settings and no topics, joins the group and leaves at
 * once. Its join starts the round that revokes, and its leave falls in with the round that grants.
 */
final class Trigger {
    /** Marks the settings of that second consumer. */
    static final String MARK = "assignor.internal.trigger";

    private static final Logger LOG = LoggerFactory.getLogger(Trigger.class);
    private static final Pattern NO_TOPIC = Pattern.compile("(?!)");
    /** By then the rebalance has begun, however long the other members take to join it. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Map<String, Object> settings;
    private volatile boolean closed;
    private Thread visit;

    Trigger(Map<String, ?> consumerSettings) {
        settings = new HashMap<>(consumerSettings);
        settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        settings.remove(ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG);
        settings.put(ConsumerConfig.METRIC_REPORTER_CLASSES_CONFIG, "");
        settings.put(ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
        settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        settings.put(ConsumerConfig.CLIENT_ID_CONFIG,
            settings.get(ConsumerConfig.CLIENT_ID_CONFIG) + "-rebalance");
        settings.put(MARK, true);
    }

    /** Starts a rebalance in the background, unless it is still at the last one. */
    void pull() {
        if (visit != null && visit.isAlive()) {
            return;
        }
        LOG.info("The load has changed, so {} joins group {} for a moment to start a rebalance.",
            settings.get(ConsumerConfig.CLIENT_ID_CONFIG), settings.get(ConsumerConfig.GROUP_ID_CONFIG));
        visit = new Thread(this::joinAndLeave, "assignor-rebalance");
        visit.setDaemon(true);
        visit.start();
    }

    /** Makes a second consumer that is still there leave. */
    void close() {
        closed = true;
    }

    private void joinAndLeave() {
        long end = System.nanoTime() + PATIENCE.toNanos();
        var bytes = new ByteArrayDeserializer();
        try (var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
            var round = new Round();
            consumer.subscribe(NO_TOPIC, round);
            while (!round.ended && !closed && System.nanoTime() - end < 0) {
                consumer.poll(Duration.ofMillis(50));
            }
        } catch (RuntimeException error) {
            LOG.warn("Could not start a rebalance of group {}. The partitions stay where they are.",
                settings.get(ConsumerConfig.GROUP_ID_CONFIG), error);
        }
    }

    private static final class Round implements ConsumerRebalanceListener {
        private boolean ended;

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            ended = true;
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
    }
}
