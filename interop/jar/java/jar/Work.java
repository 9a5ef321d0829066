package jar;

import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Stands for an application that handles at most {@code work.records.per.second}. */
public final class Work implements ConsumerInterceptor<byte[], byte[]> {
    /** Time lost to polls and commits is made up for, as far as this, so a busy machine has the same pace. */
    private static final long SLACK_NANOS = 500_000_000;

    private long nanosEach;
    private long doneAt = System.nanoTime();

    public Work() {}

    @Override
    public void configure(Map<String, ?> settings) {
        nanosEach = 1_000_000_000 / Long.parseLong(settings.get("work.records.per.second").toString());
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
        doneAt = Math.max(doneAt, System.nanoTime() - SLACK_NANOS) + records.count() * nanosEach;
        while (doneAt > System.nanoTime()) {
            LockSupport.parkNanos(doneAt - System.nanoTime());
        }
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void close() {}
}
