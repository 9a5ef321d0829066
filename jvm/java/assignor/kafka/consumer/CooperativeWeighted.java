package assignor.kafka.consumer;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.Library;
import assignor.kafka.internal.Reply;
import assignor.kafka.internal.Request;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.slf4j.LoggerFactory;

/**
 * The classic protocol's {@code cooperative-weighted}, which balances by how fast partitions are
 * produced to and by what each member can handle.
 *
 * <p>With a {@link RateInterceptor}, a member measures its partitions and reports their rates when
 * it joins. When its report has gone stale, it starts a rebalance. All of this runs on the thread
 * that polls.
 */
public final class CooperativeWeighted extends ClassicAssignor implements Configurable {
    private static final String CAPACITY = "assignor.capacity";
    private static final String TOLERANCE = "assignor.tolerance.percent";
    private static final String WINDOW = "assignor.window.ms";
    private static final String INTERVAL = "assignor.rebalance.interval.ms";
    private static final ConfigDef SETTINGS = new ConfigDef()
        .define(CAPACITY, Type.INT, 1, Range.atLeast(1), Importance.MEDIUM,
            "How much this consumer can handle, relative to the others in its group.")
        .define(TOLERANCE, Type.INT, 10, Range.atLeast(0), Importance.LOW,
            "The imbalance that is not worth a move.")
        .define(WINDOW, Type.INT, 60_000, Range.atLeast(1), Importance.LOW,
            "The time over which rates are averaged.")
        .define(INTERVAL, Type.LONG, 180_000L, Range.atLeast(1), Importance.LOW,
            "The least time from any rebalance until this consumer starts one.");
    private static final int SAMPLES_IN_A_WINDOW = 10;

    /** This instance holds the meter. */
    private final Library library = new Library(256 << 20);
    /** Each partition's last record since the meter was last fed. */
    private final Map<TopicPartition, long[]> samples = new HashMap<>();
    private Map<String, Object> settings = SETTINGS.parse(Map.of());
    private Trigger trigger;
    /** The report in the member's last join. */
    private ByteBuffer sent;
    /** False during a rebalance, and while the group uses another of the member's strategies. */
    private boolean inUse;
    private long fedAt = now();
    private long quietSince;
    /** Stretches the interval, so that the members do not all start the same rebalance. */
    private double jitter;

    /** Kafka makes the instance, from {@code partition.assignment.strategy}. */
    public CooperativeWeighted() {
        super("cooperative-weighted");
    }

    /** Reads the consumer's settings. A bad value fails the consumer's constructor. */
    @Override
    public void configure(Map<String, ?> consumerSettings) {
        settings = SETTINGS.parse(consumerSettings);
        trigger = new Trigger(consumerSettings);
        boolean measures = Link.take(consumerSettings, this::consumed, trigger::close);
        if (!measures && !consumerSettings.containsKey(Trigger.MARK)) {
            LoggerFactory.getLogger(CooperativeWeighted.class).warn(
                "This consumer measures no rates for {}, because interceptor.classes lacks {}.",
                name(), RateInterceptor.class.getName());
        }
    }

    @Override
    public ByteBuffer subscriptionUserData(Set<String> topics) {
        inUse = false;
        sent = ask(this::report).bytes();
        return sent == null ? null : sent.duplicate();
    }

    @Override
    public void onAssignment(Assignment assignment, ConsumerGroupMetadata metadata) {
        super.onAssignment(assignment, metadata);
        inUse = true;
        keepQuiet();
    }

    @Override
    Request withSettings(Request request) {
        return request.number(setting(TOLERANCE));
    }

    private void consumed(ConsumerRecords<?, ?> records) {
        for (TopicPartition partition : records.partitions()) {
            List<? extends ConsumerRecord<?, ?>> batch = records.records(partition);
            if (!batch.isEmpty()) {
                ConsumerRecord<?, ?> last = batch.get(batch.size() - 1);
                samples.put(partition, new long[] {last.offset(), last.timestamp()});
            }
        }
        if (now() - fedAt < setting(WINDOW) / SAMPLES_IN_A_WINDOW) {
            return;
        }
        Reply reply = report();
        reply.bytes();
        boolean stale = reply.number() != 0;
        if (stale && inUse && now() - quietSince >= jitter * (Long) settings.get(INTERVAL)) {
            keepQuiet();
            trigger.pull();
        }
    }

    /** Feeds the meter. The reply has the report as of now, and whether the sent one is stale. */
    private Reply report() {
        Request request = new Request("report").number(setting(WINDOW)).number(samples.size());
        samples.forEach((partition, sample) -> request
            .text(partition.topic()).number(partition.partition())
            .longNumber(sample[0]).longNumber(sample[1]));
        samples.clear();
        fedAt = now();
        request.number(setting(CAPACITY)).number(setting(TOLERANCE)).bytes(sent);
        return library.call(withLastAssignment(request), Deadline.never());
    }

    private void keepQuiet() {
        quietSince = now();
        jitter = ThreadLocalRandom.current().nextDouble(1, 1.5);
    }

    private int setting(String name) {
        return (Integer) settings.get(name);
    }

    private static long now() {
        return System.nanoTime() / 1_000_000;
    }
}
