package assignor.kafka.consumer;

import assignor.kafka.internal.Request;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads a group and its offsets with the consumer's own credentials. It needs only DESCRIBE, which
 * READ implies, and makes only calls that kafka-clients 2.8 has.
 */
final class Offsets implements AutoCloseable {
    private static final long UNKNOWN = -1;
    private static final long PATIENCE_MILLIS = 200;

    private final Settings settings;
    private final BooleanSupplier isStopped;
    private final long startNanos = System.nanoTime();
    private Admin admin;

    Offsets(Settings settings, BooleanSupplier isStopped) {
        this.settings = settings;
        this.isStopped = isStopped;
    }

    ConsumerGroupDescription describe() throws ExecutionException, InterruptedException {
        if (admin == null) {
            admin = Admin.create(settings.forAdmin());
        }
        String group = settings.groupId();
        return await(admin.describeConsumerGroups(List.of(group)).all()).get(group);
    }

    /** The successor of {@code state} is new in kafka-clients 4.0. */
    @SuppressWarnings({"deprecation", "removal"})
    static boolean isStable(ConsumerGroupDescription group) {
        return group.state().name().equals("STABLE");
    }

    /** Adds the time, the offsets and the owners to a request, as src/leader.rs reads them. */
    Request read(ConsumerGroupDescription group, Request request)
            throws ExecutionException, InterruptedException {
        Map<String, Integer> sizes = new TreeMap<>();
        Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
        Map<TopicPartition, OffsetSpec> earliest = new HashMap<>();
        for (MemberDescription member : group.members()) {
            for (TopicPartition partition : member.assignment().topicPartitions()) {
                sizes.merge(partition.topic(), partition.partition() + 1, Math::max);
                latest.put(partition, OffsetSpec.latest());
                earliest.put(partition, OffsetSpec.earliest());
            }
        }
        // Each of the three is read after the one that it must not be below.
        Map<TopicPartition, Long> starts = list(earliest, IsolationLevel.READ_UNCOMMITTED);
        Map<TopicPartition, OffsetAndMetadata> commits =
            await(admin.listConsumerGroupOffsets(settings.groupId()).partitionsToOffsetAndMetadata());
        request.longNumber(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos));
        // A partition that has no start is offline, and asking again would only stretch the look.
        latest.keySet().retainAll(starts.keySet());
        Map<TopicPartition, Long> stable =
            settings.readsCommitted() ? list(latest, IsolationLevel.READ_COMMITTED) : Map.of();
        Map<TopicPartition, Long> ends = list(latest, IsolationLevel.READ_UNCOMMITTED);

        request.number(sizes.size());
        sizes.forEach((topic, size) -> {
            request.text(topic).number(size);
            for (int number = 0; number < size; number++) {
                TopicPartition partition = new TopicPartition(topic, number);
                OffsetAndMetadata commit = commits.get(partition);
                request.longNumber(ends.getOrDefault(partition, UNKNOWN))
                    .longNumber(commit == null ? UNKNOWN : commit.offset())
                    .longNumber(starts.getOrDefault(partition, UNKNOWN))
                    .longNumber(stable.getOrDefault(partition, UNKNOWN));
            }
        });
        request.number(group.members().size());
        for (MemberDescription member : group.members()) {
            Collection<TopicPartition> owned = member.assignment().topicPartitions();
            request.text(member.consumerId()).text(member.groupInstanceId().orElse("")).number(owned.size());
            owned.forEach(partition -> request.text(partition.topic()).number(partition.partition()));
        }
        return request;
    }

    /** Leaves out the partitions that give no answer, and throws if none does. */
    private Map<TopicPartition, Long> list(Map<TopicPartition, OffsetSpec> wanted, IsolationLevel level)
            throws ExecutionException, InterruptedException {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        if (wanted.isEmpty()) {
            return offsets;
        }
        ListOffsetsResult result = admin.listOffsets(wanted, new ListOffsetsOptions(level));
        ExecutionException failure = null;
        for (TopicPartition partition : wanted.keySet()) {
            try {
                offsets.put(partition, await(result.partitionResult(partition)).offset());
            } catch (ExecutionException error) {
                failure = error;
            }
        }
        if (offsets.isEmpty()) {
            throw failure;
        }
        return offsets;
    }

    /** The admin client ends each call in its own time, which is too long to wait after a stop. */
    private <T> T await(Future<T> answer) throws ExecutionException, InterruptedException {
        while (true) {
            try {
                return answer.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException timeout) {
                if (isStopped.getAsBoolean()) {
                    throw new CancellationException("the consumer no longer leads");
                }
            }
        }
    }

    @Override
    public void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }
}
