package assignor.kafka.consumer;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Shows {@link CooperativeWeighted} the offsets and timestamps of consumed records, from which it
 * measures how fast each partition is produced to. It changes no record. List it first in
 * {@code interceptor.classes}, before any interceptor that drops records.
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
        link.consumed(records);
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void close() {
        link.close();
    }
}
