package assignor.kafka.broker;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.Failure;
import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.NumberedSets;
import assignor.kafka.internal.Pool;
import assignor.kafka.internal.Request;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.apache.kafka.coordinator.group.api.assignor.ConsumerGroupPartitionAssignor;
import org.apache.kafka.coordinator.group.api.assignor.GroupAssignment;
import org.apache.kafka.coordinator.group.api.assignor.GroupSpec;
import org.apache.kafka.coordinator.group.api.assignor.SubscribedTopicDescriber;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one of the library's strategies for the group coordinator, on the thread that calls it.
 * Any number may do so at once. It keeps nothing of a group from one call to the next.
 *
 * <p>It never throws, since that would be fatal to the group's Java members. If the library gives
 * no valid result in time, it logs why and returns a simple assignment.
 */
abstract class Plugin implements ConsumerGroupPartitionAssignor, Configurable {
    static final String DEADLINE = "assignor.deadline.ms";
    static final String MEMORY = "assignor.memory.bytes";

    private static final ConfigDef SETTINGS = new ConfigDef()
        .define(DEADLINE, Type.LONG, 2_000L, Range.atLeast(1), Importance.LOW,
            "How long the library may take over one group.")
        .define(MEMORY, Type.INT, 128 << 20, Range.between(2 << 20, 2_000 << 20), Importance.LOW,
            "How much of the heap the library may use for one group.");
    static final Logger LOG = LoggerFactory.getLogger("assignor.kafka.broker");

    private final String strategy;
    private final Function<FlatGroup<?>, int[][]> fallback;
    private volatile long deadlineMillis;
    private volatile Pool pool;

    Plugin(String strategy, Function<FlatGroup<?>, int[][]> fallback) {
        this.strategy = strategy;
        this.fallback = fallback;
        apply(Map.of());
    }

    @Override
    public String name() {
        return strategy;
    }

    /** Reads the broker's settings. A bad value stops the broker as it starts. */
    @Override
    public void configure(Map<String, ?> settings) {
        apply(settings);
        // The library's classes are loaded now, so that no group's deadline pays for that.
        var empty = new FlatGroup<>(List.of(), new NumberedSets<String>(), topic -> 0);
        pool.call(request(empty), Deadline.never());
        Rehearsal.runOnce();
    }

    private void apply(Map<String, ?> settings) {
        Map<String, Object> values = SETTINGS.parse(settings);
        deadlineMillis = (Long) values.get(DEADLINE);
        pool = new Pool((Integer) values.get(MEMORY));
    }

    @Override
    public GroupAssignment assign(GroupSpec spec, SubscribedTopicDescriber topics) {
        Deadline deadline = Deadline.after(deadlineMillis);
        try {
            BrokerGroup group = new BrokerGroup(spec, topics);
            return group.toAssignment(sharesOrFallback(group, deadline));
        } catch (RuntimeException | Error error) {
            LOG.error("The {} assignor could not read a group of {} members, so each keeps the "
                + "partitions that it has.", name(), spec.memberIds().size(), error);
            return BrokerGroup.unchanged(spec);
        }
    }

    private int[][] sharesOrFallback(BrokerGroup group, Deadline deadline) {
        FlatGroup<?> flat = group.flat();
        try {
            group.readRacks(deadline);
            int[][] shares = shares(flat, deadline);
            Validation.check(flat, shares);
            return shares;
        } catch (RuntimeException | Error error) {
            boolean foreseen = error instanceof Failure;
            // The broker does not say which group this is, but its own log names the members.
            String member = flat.members().isEmpty() ? "none" : flat.members().get(0).id();
            LOG.warn("The {} assignor gave a simple assignment, blind to racks, to a group of {} "
                + "partitions and {} members (one of them is {}), because {}.",
                name(), flat.slotCount(), flat.members().size(), member,
                foreseen ? error.getMessage() : "of " + error, foreseen ? error.getCause() : error);
            return fallback.apply(flat);
        }
    }

    /** Each member's share, which is yet to be checked. */
    int[][] shares(FlatGroup<?> group, Deadline deadline) {
        return call(request(group), deadline);
    }

    private Request request(FlatGroup<?> group) {
        return group.writeTo(new Request("assign").text(strategy));
    }

    /** Asks the library for each member's share. */
    int[][] call(Request request, Deadline deadline) {
        return pool.call(request, deadline).lists();
    }
}
