package assignor.kafka.consumer;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Tells {@link CooperativeWeighted} when its consumer closes, which Kafka tells no assignor. It
 * reads and changes no record. Without it, a leader stops once the broker no longer lists it.
 *
 * @param <K> the type of the records' keys
 * @param <V> the type of the records' values
 */
public final class RateInterceptor<K, V> implements ConsumerInterceptor<K, V> {
    private Link link;

    /** Kafka makes the instance, from {@code interceptor.classes}. */
    public RateInterceptor() {}

    @Override
    public void configure(Map<String, ?> settings) {
        link = Link.offer(settings);
    }

    @Override
    public ConsumerRecords<K, V> onConsume(ConsumerRecords<K, V> records) {
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void close() {
        link.close();
    }
}
